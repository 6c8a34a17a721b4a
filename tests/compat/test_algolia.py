"""Algolia's protocol, parameter by parameter."""

import json
import random
from urllib.parse import urlencode

import pytest

from foretype_builder.build import build
from foretype_builder.settings import Settings
from tests.compat.shop import (
    BOTH,
    MARKUP,
    QUERIES,
    SEARCH,
    algolia_body,
    from_algolia,
    hits,
    opensearch_body,
    post,
)
from tests.support.processes import Node

AIS = {"highlightPreTag": "__ais-highlight__", "highlightPostTag": "__/ais-highlight__"}
TAGS = {
    "1": {"brand:Nova", "category:Tablets", "colour:navy blue"},
    "2": {"brand:Acme", "category:Tablets", "colour:red"},
    "3": {"brand:Acme", "category:Accessories", "colour:red"},
}


def marked(node, text, **parameters):
    return hits(node, text, **parameters)[0]["_highlightResult"]["query"]["value"]


def ids(node, **parameters):
    return [hit["objectID"] for hit in hits(node, "tablet", "products", **parameters)]


@pytest.mark.parametrize("text", ["ta", "ao th", "tbalet", "gift", "", "nothing like it"])
def test_suggestions_are_those_of_the_suggest_call(node, text):
    assert from_algolia(node, text) == node.suggest(text)
    assert from_algolia(node, text, hitsPerPage=2) == node.suggest(text, limit=2)
    assert from_algolia(node, text, hitsPerPage=0) == []


def test_a_product_has_every_public_field(node):
    [row] = node.get("/api/v1/autocomplete?q=nova+t&products=1").json["products"]
    [hit] = hits(node, "nova t", "products", hitsPerPage=1)
    assert (hit["objectID"], hit["name"]) == ("1", row.pop("text"))
    del row["highlights"]
    assert row.items() <= hit.items()


def test_twins_without_ids_have_records_of_their_own_in_both_protocols(tmp_path):
    (tmp_path / "shop.csv").write_text("name,brand\nTrail Shoe,Acme\nTrail Shoe,Bolt\n")
    build(Settings(catalog=[tmp_path / "shop.csv"]), tmp_path / "store")
    with Node(tmp_path / "store", *BOTH) as node:
        found = [hit["objectID"] for hit in hits(node, "trail", "products")]
        reply = post(node, "/products/_search", opensearch_body("trail"))
    assert found == ["Trail Shoe Acme", "Trail Shoe Bolt"]
    assert [option["_id"] for option in reply.json["suggest"]["found"][0]["options"]] == found


def test_a_completion_corrects_no_word_where_typos_are_off_in_both_protocols(node):
    corrected = [(hit["query"], hit["match"]) for hit in hits(node, "kettel stan")]
    assert ("kettle stand", "completion") in corrected
    assert from_algolia(node, "kettel stan", typoTolerance=False) == []
    assert from_algolia(node, "kettle stan", typoTolerance=False) == ["kettle stand"]
    reply = post(node, SEARCH, opensearch_body("kettel stan"))
    assert reply.json["suggest"]["found"][0]["options"] == []


def test_popularity_comes_from_rank_alone(node):
    assert [hit["popularity"] for hit in hits(node, "ta", hitsPerPage=3)] == [3, 2, 1]


def test_client_4s_params_and_a_single_index_give_the_same(node):
    flat = {"hitsPerPage": 2, "facetFilters": [["brand:Acme"]], "typoTolerance": False, **AIS}
    expected = hits(node, "tablet ", "products", **flat)
    assert len(expected) == 2
    encoded = {name: v if isinstance(v, str) else json.dumps(v) for name, v in flat.items()}
    params = urlencode(encoded | {"query": "tablet ", "tagFilters": "", "facets": "[]"})
    several = post(node, QUERIES, {"requests": [{"indexName": "products", "params": params}]})
    single = post(node, "/1/indexes/products/query", {"params": params})
    assert several.json["results"][0]["hits"] == single.json["hits"] == expected


def test_highlights_are_escaped_only_for_html_tags(node):
    escaped = "&lt;img src=x onerror=alert(1)&gt; &amp; &#x27;ink&#x27;"
    assert marked(node, "tatt") == f"<em>tatt</em>oo {escaped}"
    assert marked(node, "tatt", **AIS) == "__ais-highlight__tatt__/ais-highlight__" + MARKUP[4:]
    assert marked(node, "fake", **AIS).count("__ais-highlight__") == 1
    assert marked(node, "wrap gif") == "🎁 <em>gif</em>t <em>wrap</em>"
    assert marked(node, "ao th") == "<em>Áo th</em>un nam"


@pytest.mark.parametrize(
    ("text", "attribute", "snippet"),
    [
        ("kett", "name:3", "… four <em>Kett</em>le six …"),
        ("one", "name:2", "<em>One</em> two …"),
        ("eight", "*:2", "… seven <em>eight</em>"),
        ("kett", "name", "One two three four <em>Kett</em>le six seven eight"),
    ],
)
def test_snippets(node, text, attribute, snippet):
    [hit] = hits(node, text, "products", attributesToSnippet=[attribute, "description:35"])
    assert hit["_snippetResult"]["name"] == {"value": snippet, "matchLevel": "full"}


def test_attributes_can_be_chosen(node):
    chosen = {"attributesToRetrieve": ["url"], "attributesToHighlight": []}
    assert hits(node, "kett", "products", **chosen) == [{"url": "/products/4", "objectID": "4"}]
    [hit] = hits(node, "kett", "products", attributesToRetrieve=["*", "-url"])
    assert ("url" in hit, "image" in hit) == (False, True)


def test_corrections_can_be_turned_off(node):
    assert from_algolia(node, "tbalet", typoTolerance="min")
    assert not from_algolia(node, "tbalet", typoTolerance=False)


def test_a_filter_is_applied_as_algolia_defines_it_or_refused(node):
    chance, tags, statuses = random.Random(1), sorted(set().union(*TAGS.values())), set()
    for _ in range(200):
        groups = [
            [(chance.choice(tags), chance.random() < 0.2) for _ in range(chance.choice([1, 1, 2]))]
            for _ in range(chance.randint(1, 3))
        ]
        expected = [
            product
            for product, own in TAGS.items()
            if all(any((tag in own) != negated for tag, negated in group) for group in groups)
        ]
        lists = [[tag.replace(":", ":" + "-" * no) for tag, no in group] for group in groups]
        terms = [["NOT " * no + tag.replace(":", ':"') + '"' for tag, no in g] for g in groups]
        expression = " AND ".join(f"({' OR '.join(group)})" for group in terms)
        for given in {"facetFilters": lists}, {"filters": expression}:
            reply = post(node, QUERIES, algolia_body("tablet", "products", **given))
            statuses.add(reply.status)
            if reply.status == 200:
                assert [hit["objectID"] for hit in reply.json["results"][0]["hits"]] == expected
    assert statuses == {200, 400}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"facetFilters": "categories:tablets"}, ["1", "2"]),
        ({"facetFilters": ["products.facets.exact_matches.categories.value:Tablets"]}, ["1", "2"]),
        ({"filters": "brand:Acme OR brand:Nova AND NOT colour:'navy blue'"}, ["2", "3"]),
        ({"filters": "((brand:Acme) AND category:Tablets)"}, ["2"]),
        ({"filters": "brand:Acme", "facetFilters": ["category:-Tablets"]}, ["3"]),
    ],
)
def test_ways_to_write_a_filter(node, given, expected):
    assert ids(node, **given) == expected


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"page": 1}, "page"),
        ({"offset": 5}, "offset"),
        ({"facets": ["brand"]}, "facets"),
        ({"numericFilters": ["price<5"]}, "numericFilters"),
        ({"params": "aroundLatLng=1%2C2"}, "aroundLatLng"),
        ({"params": "query=%ff"}, "UTF-8"),
        ({"type": "facet"}, "type"),
        ({"enableRules": False}, "enableRules"),
        ({"filters": "price < 5"}, "price < 5"),
        ({"filters": "price:1 TO 5"}, "ranges"),
        ({"filters": "brand:a brand:b"}, "brand:a brand:b"),
        ({"filters": "(brand:a AND colour:b) OR colour:c"}, "only filters such as"),
        ({"filters": "NOT (brand:a OR brand:b)"}, "only filters such as"),
        ({"facetFilters": ["size:M"]}, "unknown tag 'size'"),
        ({"facetFilters": [[["brand:a"]]]}, "string"),
        ({"hitsPerPage": -1}, "hitsPerPage"),
        ({"hitsPerPage": 2**63}, "hitsPerPage"),
        ({"highlightPreTag": "x" * 101}, "100"),
        ({"attributesToRetrieve": ["a"] * 65}, "at most 64"),
        ({"facetFilters": ["brand:-a"] * 33}, "at most 32"),
        ({"query": 5}, "query"),
    ],
)
def test_what_is_not_supported_gets_algolias_error(node, given, named):
    reply = post(node, QUERIES, algolia_body("ta", **given))
    assert reply.status == reply.json["status"] == 400
    assert named in reply.json["message"]
    assert reply.headers["access-control-allow-origin"] == "*"


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        (QUERIES, algolia_body("ta", "instant_search"), 404),
        (QUERIES, {"requests": algolia_body("ta")["requests"] * 11}, 400),
        (QUERIES, algolia_body("ta") | {"strategy": "stopIfEnoughMatches"}, 400),
        (QUERIES, [], 400),
        (QUERIES, algolia_body("ta" * 5000), 413),
        (f"{QUERIES}?x-algolia-api-key={'Ab' * 50}", algolia_body("ta"), 403),
        ("/1/indexes/products/batch", {}, 404),
    ],
)
def test_calls_that_are_refused(node, path, body, status):
    reply = post(node, path, body)
    assert (reply.status, reply.json["status"], bool(reply.json["message"])) == (
        status,
        status,
        True,
    )


def test_a_secured_key_is_refused_in_a_header_too(node):
    assert post(node, QUERIES, algolia_body("ta"), **{"X-Algolia-API-Key": "a" * 32}).status == 200
    assert post(node, QUERIES, algolia_body("ta"), **{"X-Algolia-API-Key": "a" * 99}).status == 403
