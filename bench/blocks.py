"""How long a large blocklist takes from the command to a node's answers."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import click
import orjson

from bench import programs
from bench.programs import FORETYPE, LOAD_CORE, Server, output_of, pinned, wait_until
from bench.stores import MANY_BLOCKED, scratch_copy
from foretype.store import open_store

MOST_TEXTS = 1_000_000


@click.command()
@click.argument("store", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--trials", type=click.IntRange(1), default=5)
def command(store: Path, trials: int) -> None:
    """Time `block add` of up to 100,000 phrases of STORE, until a node hides them."""
    opened = open_store(store)
    snapshot = opened.snapshot(opened.live())
    popular = snapshot.popular(min(snapshot.manifest.phrases // 2, MOST_TEXTS))
    terms = many_of(as_terms([text for text, _ in popular]))
    for _ in range(trials):
        with scratch_copy(store) as copy:
            copy.hold({})
            with programs.node(copy.path) as node:
                click.echo(f"{len(terms):,} terms: {block_at_once(copy.path, node, terms):.2f} s")


def as_terms(texts: list[str]) -> list[str]:
    """None is so short that it is a common word."""
    return [text for text in texts if len(text) > 5 and "*" not in text]


def many_of(terms: list[str]) -> list[str]:
    return terms[-min(MANY_BLOCKED, len(terms) // 8) :]


def block_at_once(store: Path, node: Server, terms: list[str]) -> float:
    """Returns the seconds until the node hides them. The command goes on, to count what it hid."""
    file = store.with_name("terms.txt")
    file.write_text("\n".join(terms))
    shown = next(text for text in terms if suggests(node, text))
    add = pinned(LOAD_CORE, FORETYPE, "block", "add", f"--store={store}", f"--file={file}")
    with ThreadPoolExecutor(1) as pool:
        started, adding = time.perf_counter(), pool.submit(output_of, add)
        wait_until(lambda: adding.done() or not suggests(node, shown), "`block add`")
        if adding.done():
            adding.result()  # raises if it failed
            wait_until_hidden(node, shown)
        return time.perf_counter() - started


def suggests(node: Server, text: str) -> bool:
    reply = node.get(f"/api/v1/autocomplete?q={quote(text)}")[1]
    return text in orjson.loads(reply)["suggestions"]


def wait_until_hidden(node: Server, text: str) -> None:
    wait_until(lambda: not suggests(node, text), f"a block of {text}")
