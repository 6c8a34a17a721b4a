"""The script's own route, and the address bar's."""

import asyncio
import gzip
from xml.etree import ElementTree

import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

from foretype.errors import ForetypeError
from foretype_node.app import create_app


def described(body):
    root = ElementTree.fromstring(body)
    assert root.tag == "{http://a9.com/-/spec/opensearch/1.1/}OpenSearchDescription"
    templates = {url.get("type"): url.get("template") for url in root.findall("{*}Url")}
    return root.findtext("{*}ShortName"), templates


def test_the_script_is_small_cacheable_and_open_to_any_site(node):
    reply = node.get("/foretype.js", {"accept-encoding": "gzip", "origin": "https://any.example"})
    assert len(reply.body) < 10_000
    assert gzip.decompress(reply.body) == node.get("/foretype.js").body
    assert reply.headers["access-control-allow-origin"] == "*"
    assert node.get("/foretype.js", {"if-none-match": reply.headers["etag"]}).status == 304


def test_opensearch_gives_the_apis_answer(node):
    reply = node.get("/opensearch?q=%C3%A1o+th&limit=2&detail=true")
    assert reply.json == ["áo th", ["Áo thun nam", "Áo thun cotton"]]
    assert reply.headers["content-type"] == "application/x-suggestions+json; charset=utf-8"
    assert reply.headers["cache-control"] == "public, max-age=600"
    assert reply.version == node.version()
    assert node.get("/opensearch?q=lamp&filter=category:office").json == ["lamp", ["Desk Lamp"]]
    assert node.get("/opensearch?q=").json == ["", []]


@pytest.mark.parametrize("query", ["", "?q=%FF", "?q=tea&filter=colour:red"])
def test_opensearch_refuses_what_the_api_refuses(node, query):
    reply = node.get(f"/opensearch{query}")
    assert (reply.status, reply.json) == (400, node.get(f"/api/v1/autocomplete{query}").json)


def test_the_description_names_the_results_page_and_this_node(node):
    reply = node.get("/opensearch.xml")
    assert reply.headers["content-type"] == "application/opensearchdescription+xml"
    assert described(reply.body) == (
        "shop.example",
        {
            "text/html": "https://www.shop.example/search?lang=en&q={searchTerms}",
            "application/x-suggestions+json": f"{node.url}/opensearch?q={{searchTerms}}",
        },
    )


@pytest.mark.parametrize(
    ("public_url", "expected"),
    [(None, "http://testserver/suggest"), ("https://cdn.example/s/", "https://cdn.example/s")],
)
def test_the_description_of_a_mounted_or_proxied_node(tmp_path, public_url, expected):
    site = Starlette(routes=[Mount("/suggest", create_app(tmp_path, public_url=public_url))])
    client = httpx.AsyncClient(transport=httpx.ASGITransport(site), base_url="http://testserver")
    _, templates = described(asyncio.run(client.get("/suggest/opensearch.xml?x=1")).content)
    assert [*templates.values()] == [f"{expected}/opensearch?q={{searchTerms}}"]


@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("search_url", "https://shop.example/search"),
        ("search_url", "/search?q={searchTerms}"),
        ("public_url", "shop.example"),
        ("public_url", "https://["),
    ],
)
def test_a_wrong_address_is_refused(tmp_path, setting, url):
    with pytest.raises(ForetypeError, match=f"--{setting.replace('_', '-')} expects"):
        create_app(tmp_path, **{setting: url})


def test_a_node_has_no_demo_routes(node):
    assert {node.get(path).status for path in ("/", "/demo/examples", "/demo/searches")} == {404}
