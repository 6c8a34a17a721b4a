import shutil
import subprocess
from pathlib import Path

import pytest

from foretype.store import open_store
from foretype.store.documents import RULES
from foretype_builder.build import build
from foretype_builder.settings import Settings
from tests.support.processes import Node
from tests.support.programs import require
from tests.widget.browsing import Site, Visitor, chromium

PHRASES = [
    "Áo thun nam",
    "Áo thun cotton",
    "Áo thun oversize",
    "tea towel",
    "teapot",
    "team kit",
    "🎁🎁 gift wrap",
    "bold <img src=x onerror=alert(1)> <b>move</b>",
    "かめら",
    "حذاء رياضي",
    "pink flamingo",
    *(f"{word} {number:02}" for word in ("sandals", "pillow case") for number in range(12)),
]
PRODUCTS = """id,name,category,popularity,url,image
1,Desk Lamp,Office,9,/products/1,/lamp.svg
2,Lamp Shade,Home,8,javascript:alert(1),javascript:alert(2)
3,Lava Lamp,Home,7," JaVa\tScript:alert(3)",/missing.png
"""
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="9"/></svg>'
PAGE = """<!doctype html><html lang="en" {root}><meta charset="utf-8"><title>Shop</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<style>html {{ background: Canvas }}</style>
<script type="module" src="{script}"></script><main><h1>Shop</h1>{body}</main>"""
FORM = """<form action="/search"><foretype-box {attributes}><input name="q" aria-label="Search">
</foretype-box></form><a href="/help">Help</a>"""


@pytest.fixture(scope="session")
def site():
    with Site() as site:
        site.files["/lamp.svg"] = PICTURE, {"content-type": "image/svg+xml"}
        yield site


@pytest.fixture(scope="session")
def node(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("widget")
    phrases, products, store = folder / "phrases.csv", folder / "products.csv", folder / "store"
    rows = (f"{text},{1000 - place}\n" for place, text in enumerate(PHRASES))
    phrases.write_text("text,weight\n" + "".join(rows))
    products.write_text(PRODUCTS)
    plain = {"tags": ["category"], "without": ["leads", "completions"]}  # rows that tests can name
    build(Settings(phrases=[phrases], catalog=[products], **plain), store)
    open_store(store).put(RULES, b"pin: {pillow: pink flamingo}")
    search_url = "https://www.shop.example/search?lang=en&q={searchTerms}"
    options = "--allow-origin", site.url, "--max-age", 600, "--search-url", search_url
    with Node(store, *options) as node:
        node.url = f"http://127.0.0.1:{node.port}"
        yield node


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """React, Bootstrap, axe-core and the tools to build with, as the lock file names them."""
    folder = tmp_path_factory.mktemp("npm")
    for name in "package.json", "package-lock.json", ".npmrc":
        shutil.copy(Path(__file__).with_name(name), folder)
    subprocess.run([require("npm"), "ci", "--prefer-offline", "--no-audit"], cwd=folder, check=True)
    return folder / "node_modules"


# Not for the session: Playwright's event loop would be in the way of other folders' tests.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens an address in a browser that has never been anywhere."""
    visitors = []

    def visit(url, **device):
        visitors.append(visitor := Visitor(browser.new_page(**device)))
        visitor.page.goto(url)
        return visitor

    yield visit
    for visitor in visitors:
        visitor.page.close()
    assert not [fault for visitor in visitors for fault in visitor.faults]


@pytest.fixture
def publish(site, node, packages):
    """Makes a page with a search box the site's home page. `attributes` are the element's."""
    bootstrap = (packages / "bootstrap/dist/css/bootstrap.min.css").read_text()
    site.files["/bootstrap.css"] = bootstrap, {"content-type": "text/css"}

    def publish(attributes="", body=FORM, root="", script=None, headers=None):
        # Of a repeated attribute the first counts.
        body = body.replace("{attributes}", f'{attributes} debounce="0" timeout="60000"')
        page = PAGE.format(root=root, script=script or f"{node.url}/foretype.js", body=body)
        site.files["/"] = page, {"content-type": "text/html"} | (headers or {})
        return site.url

    return publish


@pytest.fixture
def shop(visit, publish):
    """Publishes such a page, and opens it."""

    def shop(attributes="", *, body=FORM, root="", script=None, headers=None, **device):
        return visit(publish(attributes, body, root, script, headers), **device)

    return shop
