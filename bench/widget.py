"""How many requests the search box saves, counted in Chromium."""

import math
import os
import random
from collections import Counter
from pathlib import Path

import click

from bench import visitors
from bench.corpus import phrases_in
from bench.programs import node, program

PAGES = 8
GAP_SIGMA = 0.5
# Each phrase gets a new box, which remembers nothing, as on a page that has just loaded.
TYPE = """async (phrases) => {
    await import("/foretype.js");
    const counts = {}, { fetch } = window;
    const count = (name) => (counts[name] = (counts[name] ?? 0) + 1);
    const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
    window.fetch = (url, options) => {
        count(new URL(url).searchParams.get("q") ? "requests" : "on focus");
        return fetch(url, options);
    };
    addEventListener("foretype-answer", ({ detail }) => detail.source != "node" && count("reused"));
    window.counted = (async () => {
        for (const keys of phrases) {
            document.body.innerHTML = "<foretype-box><input></foretype-box>";
            const input = document.querySelector("input");
            input.focus();
            for (const [key, gap] of keys) {
                await pause(gap);
                input.value += key;
                input.dispatchEvent(new Event("input"));
                count("keystrokes");
                if (/^[ -~]$/.test(input.value)) count("too short");
            }
            await pause(200);
        }
        return counts;
    })();
}"""


@click.command()
@click.argument("store", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--phrases", type=click.IntRange(PAGES), default=100, help="Drawn by weight.")
@click.option("--words-a-minute", type=click.IntRange(1), default=50, help="Of five characters.")
def command(store: Path, phrases: int, words_a_minute: int) -> None:
    """Type phrases of STORE into the search box in real time, and count its requests."""
    from playwright.sync_api import sync_playwright

    chance = random.Random(0)
    log_mean = math.log(60_000 / 5 / words_a_minute) - GAP_SIGMA**2 / 2
    typed = [
        [[key, chance.lognormvariate(log_mean, GAP_SIGMA)] for key in text]
        for text in visitors.wanted(phrases_in(store))[:phrases]
    ]
    chromium = program(os.environ.get("FORETYPE_CHROMIUM", "chromium"))
    counts: Counter[str] = Counter()
    with node(store) as server, sync_playwright() as driver:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=chromium, args=[offline])
        pages = [browser.new_page() for _ in range(PAGES)]
        for page in pages:
            page.goto(f"http://{server.address}/healthz")
        for number, page in enumerate(pages):
            page.evaluate(TYPE, typed[number::PAGES])
        for page in pages:
            counts.update(page.evaluate("counted"))
    keystrokes = counts["keystrokes"]
    counts["debounced"] = keystrokes - counts["requests"] - counts["reused"] - counts["too short"]
    for name in "keystrokes", "requests", "debounced", "reused", "too short", "on focus":
        click.echo(f"{name:<12}{counts[name]:>7,}{counts[name] / keystrokes:>8.1%}")
