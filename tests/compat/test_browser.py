"""Algolia's own clients and interface libraries, in Chromium, with a node as their host."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.compat.shop import MARKUP
from tests.support.programs import require
from tests.widget.browsing import Site
from tests.widget.conftest import browser, visit  # noqa: F401

LIBRARIES = [
    "@algolia/autocomplete-js/dist/umd/index.production.js",
    "@algolia/autocomplete-plugin-query-suggestions/dist/umd/index.production.js",
    "instantsearch.js/dist/instantsearch.production.min.js",
]
HOST = '{ url: "127.0.0.1:PORT", protocol: "http", accept: "readWrite" }'
# The full client 4 sends its key in a header, and so asks leave first.
CLIENTS = {
    "4 lite": ("algoliasearch4/dist/algoliasearch-lite.umd.js", "algoliasearch"),
    "4": ("algoliasearch4/dist/algoliasearch.umd.js", "algoliasearch"),
    "5 lite": (
        "algoliasearch/dist/lite/builds/browser.umd.js",
        "window['algoliasearch/lite'].liteClient",
    ),
}
AUTOCOMPLETE = """
const { autocomplete, getAlgoliaResults } = window["@algolia/autocomplete-js"];
const { createQuerySuggestionsPlugin } = window["@algolia/autocomplete-plugin-query-suggestions"];
autocomplete({
  container: "#box",
  detachedMediaQuery: "none",
  plugins: [createQuerySuggestionsPlugin({
    searchClient,
    indexName: "suggestions",
    getSearchParams: () => ({ hitsPerPage: 2 }),
    categoryAttribute: ["products", "facets", "exact_matches", "categories"],
  })],
  getSources: ({ query }) => [{
    sourceId: "products",
    getItems: () => getAlgoliaResults({ searchClient, queries: [{
      indexName: "products",
      params: { query, facetFilters: ["brand:Acme"], attributesToSnippet: ["name:10"] },
    }] }),
    templates: {
      item: ({ item, components, html }) =>
        html`<a href=${item.url}>${components.Snippet({ hit: item, attribute: "name" })}</a>`,
    },
  }],
});
"""
INSTANTSEARCH = """
const search = instantsearch({ searchClient });
search.addWidgets([instantsearch.widgets.autocomplete({
  container: "#box",
  showQuerySuggestions: { indexName: "suggestions", searchParameters: { hitsPerPage: 2 } },
  indices: [{
    indexName: "products",
    searchParameters: { filters: "brand:Acme" },
    templates: {
      item: ({ item }, { components, html }) =>
        html`<a href=${item.url}>${components.Highlight({ hit: item, attribute: "name" })}</a>`,
    },
  }],
})]);
search.start();
"""
INTERFACES = {"autocomplete.js": AUTOCOMPLETE, "InstantSearch": INSTANTSEARCH}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    for name in "package.json", "package-lock.json", ".npmrc":
        shutil.copy(Path(__file__).with_name(name), folder)
    subprocess.run([require("npm"), "ci", "--prefer-offline", "--no-audit"], cwd=folder, check=True)
    return folder / "node_modules"


@pytest.fixture(params=CLIENTS)
def shop(request, packages, node, visit):  # noqa: F811
    """Opens a page that has `searchClient`, and runs the script there."""
    file, create = CLIENTS[request.param]
    host = HOST.replace("PORT", str(node.port))
    if request.param.startswith("4"):
        host = host.replace(', accept: "readWrite"', "")

    def shop(script=""):
        visitor = visit(site.url)
        visitor.page.set_content("<!doctype html><div id=box></div>")
        for library in file, *LIBRARIES:
            visitor.page.add_script_tag(path=packages / library)
        client = f'window.searchClient = {create}("app", "key", {{ hosts: [{host}] }});'
        visitor.page.add_script_tag(content=client + script)
        visitor.input = visitor.page.locator("#box input")
        visitor.options = visitor.page.locator(".aa-Item, .ais-AutocompleteIndexItem")
        return visitor

    with Site() as site:
        yield shop


def type_and_wait(visitor, text, rows):
    visitor.input.click()
    visitor.input.fill(text)
    visitor.wait(lambda: [row for row in visitor.rows if not row.startswith("in ")] == rows)


@pytest.mark.parametrize("interface", INTERFACES)
def test_suggestions_products_and_highlights(shop, node, interface):
    visitor = shop(INTERFACES[interface])
    products = ["Acme Tablet Mini", "Acme Tablet Stand"]
    type_and_wait(visitor, "table", node.suggest("table", limit=2) + products)
    visitor.wait(lambda: visitor.marks[-2:] == ["Table", "Table"])
    assert visitor.marks[0] == "t"  # of a suggestion, the part still to be typed is marked

    type_and_wait(visitor, "tatt", [MARKUP])
    assert visitor.marks == [MARKUP[4:]]
    assert not visitor.options.locator("img").count()

    type_and_wait(visitor, "acme tablet st", [products[1]] * 2)
    visitor.options.locator("a").click()
    visitor.page.wait_for_url("**/products/3")


def test_a_suggestion_comes_with_its_category(shop):
    visitor = shop(AUTOCOMPLETE)
    visitor.input.click()
    visitor.input.fill("nova")
    visitor.wait(lambda: "in Tablets" in visitor.rows)


def test_a_product_has_its_price_and_fields(shop):
    [hit] = shop().page.evaluate(
        """searchClient.search([{ indexName: "products", params: { query: "nova" } }])
           .then(({ results }) => results[0].hits)"""
    )
    assert (hit["brand"], hit["price"], hit["colour"]) == ("Nova", 199.5, "navy blue")


def test_an_error_reaches_the_page_as_algolias_own(shop):
    error = shop().page.evaluate(
        """searchClient.search([{ indexName: "products", params: { query: "ta", page: 2 } }])
           .catch(({ name, status, message }) => [name, status, message])"""
    )
    assert error == ["ApiError", 400, "Foretype supports the parameter page only as 0"]
