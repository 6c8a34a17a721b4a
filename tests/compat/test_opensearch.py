"""OpenSearch's own Python client, against a node."""

import pytest
from opensearchpy import NotFoundError, OpenSearch, RequestError, Search

from tests.compat.shop import opensearch_body


@pytest.fixture
def client(node):
    with OpenSearch(f"http://127.0.0.1:{node.port}") as client:
        yield client


def options(client, text, index="suggestions", **completion):
    reply = client.search(index=index, body=opensearch_body(text, **completion))
    return reply["suggest"]["found"][0]["options"]


def texts(*arguments, **completion):
    return [option["text"] for option in options(*arguments, **completion)]


def test_size_order_and_scores_from_rank_alone(client, node):
    assert texts(client, "ta") == node.suggest("ta", limit=5)
    found = options(client, "ta", size=3, skip_duplicates=True)
    assert [option["text"] for option in found] == node.suggest("ta", limit=3)
    assert [option["_score"] for option in found] == [3.0, 2.0, 1.0]


def test_the_dsl_with_compression_and_several_suggesters(node):
    with OpenSearch(f"http://127.0.0.1:{node.port}", http_compress=True) as client:
        search = Search(using=client, index="suggestions")
        search = search.suggest("one", "🎁 gi", completion={"field": "suggest"})
        reply = search.suggest("two", "ao th", completion={"field": "suggest"}).execute()
    assert reply.success()
    assert not reply.hits
    assert (reply.suggest.one[0].length, reply.suggest.one[0].offset) == (5, 0)
    assert reply.suggest.two[0].options[0].text == "Áo thun nam"


@pytest.mark.parametrize(
    ("text", "fuzzy", "is_found"),
    [
        ("wlanut", None, False),
        ("wlanut", False, False),
        ("wlanut", True, True),
        ("wlanut", {}, True),
        ("wlanut", {"fuzziness": 0}, False),
        ("wlanut", {"fuzziness": "AUTO:7,9"}, False),
        ("wlanut", {"fuzziness": 1, "transpositions": False}, False),
        ("wlanut", {"min_length": 7}, False),
        ("wlanut", {"prefix_length": 1, "unicode_aware": True}, True),
        ("wlanut", {"prefix_length": 2}, False),
        ("wlanut boikcase", {"fuzziness": "1"}, False),
        ("wlanut boikcase", {"fuzziness": "AUTO"}, True),
        ("walnut", {"fuzziness": 0}, True),
    ],
)
def test_fuzzy(client, text, fuzzy, is_found):
    given = {} if fuzzy is None else {"fuzzy": fuzzy}
    assert ("walnut bookcase" in texts(client, text, **given)) == is_found


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("Accessories", ["3"]),
        (["tablets"], ["1", "2"]),
        ([{"context": "Tablets", "boost": 2}, {"context": "Accessories", "boost": 2}], [*"123"]),
    ],
)
def test_category_contexts(client, values, expected):
    found = options(client, "tablet", "products", contexts={"category": values})
    assert [option["_id"] for option in found] == expected


def test_the_reply_can_be_trimmed(client):
    def first(**more):
        body = opensearch_body("kett") | more.pop("body", {})
        return client.search(index="products", body=body, **more)["suggest"]["found"][0]["options"][
            0
        ]

    assert first()["_source"]["url"] == "/products/4"
    assert "_source" not in first(body={"_source": False})
    assert first(body={"_source": ["url"]})["_source"] == {"url": "/products/4"}
    assert first(_source_includes="id,url", _source_excludes="url")["_source"] == {"id": "4"}
    assert first(filter_path="suggest.*.options._id") == {"_id": "4"}
    typed = client.search(index="products", body=opensearch_body("kett"), typed_keys=True)
    assert [*typed["suggest"]] == ["completion#found"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"query": {"match_all": {}}}, "[query]"),
        ({}, "[suggest]"),
        ({"suggest": {"a": {"text": "ta", "term": {"field": "name"}}}}, "[term]"),
        ({"suggest": {"a": {"regex": "t.", "completion": {"field": "name"}}}}, "[regex]"),
        ({"suggest": {"a": {"completion": {"field": "name"}}}}, "[prefix]"),
        (opensearch_body("ta", analyzer="simple"), "[analyzer]"),
        (opensearch_body("ta", size=0), "[size]"),
        (opensearch_body("ta", fuzzy={"fuzziness": 3}), "[fuzziness]"),
        (opensearch_body("ta", contexts={"brand": "a", "colour": "b"}), "one context"),
        (opensearch_body("ta", contexts={"brand": {"context": "a", "prefix": True}}), "[prefix]"),
        (opensearch_body("ta", contexts={"brand": ["a", {"context": "b", "boost": 2}]}), "[boost]"),
        (opensearch_body("ta", contexts={"place": {"lat": 1, "lon": 2}}), "[lat]"),
        (opensearch_body("ta", contexts={"size": "M"}), "unknown tag"),
        (opensearch_body("ta") | {"_source": "na*"}, "[na*]"),
    ],
)
def test_what_is_not_supported_gets_opensearchs_error(client, body, named):
    with pytest.raises(RequestError) as refused:
        client.search(index="suggestions", body=body)
    assert refused.value.error == "illegal_argument_exception"
    assert named in refused.value.info["error"]["root_cause"][0]["reason"]


def test_an_unknown_index(client):
    with pytest.raises(NotFoundError, match="index_not_found_exception"):
        options(client, "ta", "music")


def test_a_get_with_a_body_is_answered_but_never_stored_by_its_url(node):
    body = b'{"suggest": {"text": "tap", "a": {"completion": {"field": "name"}}}}'
    reply = node.get("/suggestions/_search?pretty", body=body)
    assert reply.json["suggest"]["a"][0]["options"][0]["text"] == "tape"
    assert reply.headers["cache-control"] == "no-store"
    assert "x-elastic-product" not in reply.headers
