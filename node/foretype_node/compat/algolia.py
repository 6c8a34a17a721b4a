"""Algolia's search calls, as its clients 4 and 5 send them."""

from functools import lru_cache
from typing import Any, final

import orjson

from foretype.search.request import Hit, Request, Result
from foretype_node.bodies import public_fields
from foretype_node.compat.algolia_filters import filters_for
from foretype_node.compat.algolia_highlights import Highlighter
from foretype_node.compat.calls import (
    MOST_SEARCHES,
    CompatError,
    IndexName,
    as_boolean,
    as_number,
    as_object,
    as_text,
    as_texts,
    is_corrected,
    read_body,
    record_id,
)
from foretype_node.query import decoded

_HITS_PER_PAGE = 20
_LONGEST_REMEMBERED = 256
_TEXTS: set[str] = {
    "query",
    "filters",
    "highlightPreTag",
    "highlightPostTag",
    "snippetEllipsisText",
}
"""In a `params` string, all other values are JSON or bare words."""
_WITHOUT_EFFECT: set[str] = {
    *("analytics", "analyticsTags", "clickAnalytics", "percentileComputation", "userToken"),
    *("enableABTest", "personalizationImpact", "sumOrFiltersScores", "distinct"),
    *("maxValuesPerFacet", "sortFacetValuesBy", "facetingAfterDistinct"),
    *("restrictHighlightAndSnippetArrays", "indexName", "params"),
}
_ONLY_VALUES: dict[str, object] = {
    "page": 0,
    "type": "default",
    "queryType": "prefixLast",
    "responseFields": ["*"],
    "enableRules": True,
    "synonyms": True,
    "advancedSyntax": False,
    "aroundLatLngViaIP": False,
    "enablePersonalization": False,
    "enableReRanking": False,
    "getRankingInfo": False,
    "replaceSynonymsInHighlight": False,
}


@final
class Query:
    """One search of a call."""

    def __init__(self, index: str, given: dict[str, Any]) -> None:
        self._index: IndexName = IndexName(index)
        self._highlighter: Highlighter = Highlighter()
        self._text: str = ""
        self._hits_per_page: int = _HITS_PER_PAGE
        self._corrects: bool = True
        self._retrieved: list[str] | None = None
        self._facet_filters: object = None
        self._filters: str = ""
        self._params: str = ""
        for name, value in given.items():
            self._set(name, value)
        if (params := given.get("params")) is not None:
            self._read_params(as_text("params", params))
        self._highlighter.start(self._text)

    def request(self) -> Request:
        filters: tuple[str, ...] = ()
        if self._facet_filters or self._filters:
            filters = filters_for(self._facet_filters or [], self._filters)
        return self._index.request(self._text, self._hits_per_page, filters)

    def answer(self, result: Result) -> dict[str, Any]:
        hits = self._index.hits_of(result)
        if not self._corrects:
            hits = [hit for hit in hits if not is_corrected(hit, result)]
            hits = [hit for hit in hits if result.match_of(hit) != "partial"]
        count: int = len(hits)
        return {
            "hits": [self._record(hits[rank], result, count - rank) for rank in range(count)],
            "nbHits": count,
            "page": 0,
            "nbPages": min(count, 1),
            "hitsPerPage": self._hits_per_page,
            "exhaustiveNbHits": False,
            "query": self._text,
            "params": self._params,
            "index": self._index.name,
            "processingTimeMS": 0,
        }

    def _read_params(self, params: str) -> None:
        self._params = params
        for pair in params.split("&"):
            if "=" in pair:
                name, value = (_read_remembered if len(pair) < _LONGEST_REMEMBERED else _read)(pair)
                self._set(name, value)

    def _set(self, name: str, value: object) -> None:
        if value is None or name in _WITHOUT_EFFECT:
            return
        if name == "query":
            self._text = as_text(name, value)
        elif name == "hitsPerPage":
            self._hits_per_page = as_number(name, value, 0)
        elif name == "highlightPreTag":
            self._highlighter.before = as_text(name, value)
        elif name == "highlightPostTag":
            self._highlighter.after = as_text(name, value)
        elif name == "snippetEllipsisText":
            self._highlighter.ellipsis = as_text(name, value)
        elif name == "attributesToSnippet":
            self._highlighter.add_snippets(as_texts(name, value))
        elif name == "attributesToHighlight":
            attributes = as_texts(name, value)
            self._highlighter.highlighted = None if "*" in attributes else attributes
        elif name == "attributesToRetrieve":
            self._retrieved = as_texts(name, value)
        elif name == "facetFilters":
            self._facet_filters = value
        elif name == "filters":
            self._filters = as_text(name, value)
        elif name == "typoTolerance":
            self._corrects = value in ("min", "strict") or as_boolean(name, value)
        elif name in _ONLY_VALUES:
            if value != _ONLY_VALUES[name]:
                only = orjson.dumps(_ONLY_VALUES[name]).decode()
                raise CompatError(f"Foretype supports the parameter {name} only as {only}")
        elif value != "" and value != []:  # InstantSearch sends its unused filters empty
            raise CompatError(f"Unknown parameter: {name}. Foretype does not support it")

    def _record(self, hit: Hit, result: Result, popularity: int) -> dict[str, Any]:
        """`popularity` and the categories' counts come from rank alone."""
        record = public_fields(hit, result)
        ranges = record.pop("highlights")
        del record["text"]
        if self._index.is_products:
            record["name"] = hit.text
            record["objectID"] = record_id(hit)
        else:
            record["query"] = record["objectID"] = hit.text
            record["nb_words"] = hit.text.count(" ") + 1
            if categories := record.get("categories"):
                self._add_categories(record, categories)
        record["popularity"] = popularity
        if fields := record.get("fields"):  # Algolia's records are flat
            for name, value in fields.items():
                record.setdefault(name, value)
        self._highlighter.add_to(record, hit, ranges)
        return record if self._retrieved is None else _retrieved(record, self._retrieved)

    def _add_categories(self, record: dict[str, Any], categories: list[str]) -> None:
        """Under the name of the products' index, where the suggestions plugin looks for them."""
        count: int = len(categories)
        values = [{"value": categories[rank], "count": count - rank} for rank in range(count)]
        record["products"] = {"facets": {"exact_matches": {"categories": values}}}
        if self._index.market:
            record[f"products_{self._index.market}"] = record["products"]


@final
class AlgoliaCall:
    def __init__(self, index: str | None, body: bytes) -> None:
        """A call with an `index` in its path is one query. Otherwise its body lists them."""
        given = read_body(body)
        self._is_single: bool = index is not None
        self._queries: list[Query] = _queries(given) if index is None else [Query(index, given)]
        self.requests: list[Request] = [query.request() for query in self._queries]

    def body(self, results: list[Result], degraded: bool) -> bytes:
        answers = [self._queries[at].answer(results[at]) for at in range(len(results))]
        return orjson.dumps(answers[0] if self._is_single else {"results": answers})


def _queries(given: dict[str, Any]) -> list[Query]:
    listed = given.pop("requests", None)
    if not isinstance(listed, list) or len(listed) > MOST_SEARCHES:
        raise CompatError(f"requests must be a list of at most {MOST_SEARCHES} queries")
    for name, value in given.items():
        if name != "strategy" or value != "none":
            raise CompatError(f"Foretype does not support {name} beside requests")
    queries: list[Query] = []
    for each in listed:
        query = as_object("Each of requests", each)
        queries.append(Query(as_text("indexName", query.get("indexName")), query))
    return queries


def _read(pair: str) -> tuple[str, object]:
    """One parameter of a `params` string."""
    encoded: bytes = pair.encode()
    equals: int = encoded.find(b"=")
    name, text = decoded(encoded, 0, equals), decoded(encoded, equals + 1, len(encoded))
    try:
        return name, text if name in _TEXTS else orjson.loads(text)
    except orjson.JSONDecodeError:
        return name, text


# All but the query come again with every keystroke. Nothing changes a value that it has read.
_read_remembered = lru_cache(256)(_read)


def _retrieved(record: dict[str, Any], attributes: list[str]) -> dict[str, Any]:
    """A path such as `products.facets` keeps the whole of its first attribute."""
    named = {each.partition(".")[0] for each in attributes}
    return {
        name: value
        for name, value in record.items()
        if name in ("objectID", "_highlightResult", "_snippetResult")
        or (f"-{name}" not in attributes and ("*" in named or name in named))
    }
