"""Chromium, a site for it to visit, and a visitor at a search box."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.processes import wait_until
from tests.support.programs import require

PATIENCE_MS = 30_000
OFF_THE_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
WATCH = """
    window.events = [];
    for (const name of ["pick", "submit", "answer", "error"]) {
        addEventListener(`foretype-${name}`, ({ detail }) => {
            events.push({ name, ...detail, error: detail.error?.message });
        });
    }
    window.asked = [];
    window.bodiesRead = 0;
    const { fetch } = window, { json } = Response.prototype;
    window.fetch = (url, options) => {
        asked.push(String(url));
        return fetch(url, window.cannotCancel ? { ...options, signal: null } : options);
    };
    Response.prototype.json = function () {
        return json.call(this).finally(() => bodiesRead++);
    };
"""


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    program = require(os.environ.get("FORETYPE_CHROMIUM", "chromium"))
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=OFF_THE_NETWORK)


def text_of(url):
    return parse_qs(urlsplit(url).query, keep_blank_values=True)["q"][0]


class Site(ThreadingHTTPServer):
    """The shop's own server, on another origin than the node. Any unknown path is a page."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Pages)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        page = "<title>Another page</title>", {"content-type": "text/html"}
        body, headers = self.server.files.get(urlsplit(self.path).path, page)
        self.send_response(200)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Visitor:
    def __init__(self, page):
        self.page = page
        self.press = page.keyboard.press
        self.input = page.locator("input[name=q]")
        self.options = page.get_by_role("option")
        self.faults = []
        self._held = {}
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(WATCH)
        page.on("pageerror", lambda error: self.faults.append(error))

    def wait(self, condition):
        # Playwright hands over its events only during a call.
        return wait_until(lambda: self.page.evaluate("0") or condition(), PATIENCE_MS / 1000)

    @property
    def rows(self):
        return self.options.all_text_contents()

    @property
    def marks(self):
        return self.options.locator("mark").all_text_contents()

    @property
    def active(self):
        """The row that a screen reader is on."""
        row = self.input.get_attribute("aria-activedescendant")
        return row and self.page.locator(f"[id='{row}'][aria-selected=true]").text_content()

    @property
    def has_focus(self):
        return self.input.evaluate("input => input === input.getRootNode().activeElement")

    @property
    def asked(self):
        """The texts of the requests so far, but for an empty box's."""
        return [*filter(None, map(text_of, self.page.evaluate("asked")))]

    def events(self, name):
        return [event for event in self.page.evaluate("events") if event["name"] == name]

    def answer_to(self, text, action):
        self.page.evaluate("events.length = 0")
        action()
        return self.wait(lambda: [a for a in self.events("answer") if a["query"] == text])[-1]

    def type(self, text):
        """Puts the text in the box at once, and returns its answer."""
        return self.answer_to(text, lambda: self.input.fill(text))

    def focus(self):
        self.input.blur()
        self.answer_to(self.input.input_value(), self.input.focus)

    def stay_on_the_page(self):
        self.page.evaluate("addEventListener('submit', (event) => event.preventDefault())")

    def search(self, *texts):
        """Submits each, and leaves the box empty."""
        self.stay_on_the_page()
        for text in texts:
            self.input.fill(text)
            self.press("Enter")
        self.type("")

    def hold(self, text):
        """Types the text, and returns its request, which waits to be continued."""
        self.page.route(lambda url: "/autocomplete?" in url and text_of(url) == text, self._hold)
        self.input.fill(text)
        return self.wait(lambda: self._held.get(text))

    def _hold(self, route):
        if self._held.setdefault(text_of(route.request.url), route) is not route:
            route.continue_()

    def deliver(self, request):
        """Lets a held request through, and waits until the page has dealt with the reply."""
        before = self.page.evaluate("bodiesRead")
        request.continue_()
        self.wait(lambda: self.page.evaluate("bodiesRead") > before)

    def stop_the_clock(self):
        """Timers then run only by `page.clock.run_for`."""
        self.page.clock.install()
        self.page.clock.pause_at(self.page.evaluate("Date.now()") / 1000 + 60)

    def violations(self, packages):
        self.page.evaluate((packages / "axe-core/axe.min.js").read_text())
        found = self.page.evaluate("axe.run()")["violations"]
        return [(rule["id"], [node["html"] for node in rule["nodes"]]) for rule in found]
