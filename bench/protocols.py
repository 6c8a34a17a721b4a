"""The same ten suggestions, asked for as the search box and as other engines' clients do."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

import orjson

from bench import visitors

LIMIT = 10
ALGOLIA_TARGET = "/1/indexes/*/queries?" + urlencode(
    {
        "x-algolia-agent": "Algolia for JavaScript (4.27.0); Browser (lite); "
        "autocomplete-core (1.19.12); autocomplete-js (1.19.12)",
        "x-algolia-api-key": "0" * 32,
        "x-algolia-application-id": "SHOP",
    }
)
ALGOLIA_TAGS = {"highlightPreTag": "__aa-highlight__", "highlightPostTag": "__/aa-highlight__"}


class Asked(NamedTuple):
    """What a call asks for beside its text. Only Python and a plain call can do without detail."""

    detail: bool = False
    filters: tuple[str, ...] = ()
    products: int = 0
    market: str = ""

    def lists(self) -> dict[str, int]:
        """The rows that are wanted of each index, as the other protocols name it."""
        ending = f"_{self.market}" if self.market else ""
        sizes = {"suggestions": LIMIT, "products": self.products}
        return {name + ending: size for name, size in sizes.items() if size}

    def box_parameters(self) -> str:
        optional = {"products": self.products, "market": self.market, "filter": self.filters}
        given = {name: value for name, value in optional.items() if value}
        return "&" + urlencode({"limit": LIMIT, "detail": "true", **given}, doseq=True)


NO_MORE = Asked()


def box(texts: Sequence[str], asked: Asked = NO_MORE) -> list[bytes]:
    return visitors.requests(texts, asked.box_parameters(), visitors.as_browser)


def algolia(texts: Sequence[str], asked: Asked = NO_MORE) -> list[bytes]:
    """From autocomplete.js through client 4, whose encoded parameters cost more than client 5's."""
    facets = [each[1:].replace(":", ":-") if each[0] == "-" else each for each in asked.filters]
    filters = {"facetFilters": orjson.dumps(facets)} if facets else {}
    searches = [
        {"indexName": name, "params": urlencode({"hitsPerPage": size, **ALGOLIA_TAGS, **filters})}
        for name, size in asked.lists().items()
    ]

    def body(text: str) -> object:
        return {"requests": [search | {"query": text} for search in searches]}

    return _posts(ALGOLIA_TARGET, "application/x-www-form-urlencoded", body, texts)


def opensearch(texts: Sequence[str], asked: Asked = NO_MORE) -> list[bytes]:
    """Nothing where its API has no such call: it asks one index, and a context cannot exclude."""
    if asked.products or any(each[0] == "-" for each in asked.filters):
        return []
    [(index, size)] = asked.lists().items()
    completion = {"field": "suggest", "size": size, "skip_duplicates": True, "fuzzy": True}
    if asked.filters:
        completion["contexts"] = dict(each.split(":") for each in asked.filters)

    def body(text: str) -> object:
        return {"suggest": {"found": {"prefix": text, "completion": completion}}}

    return _posts(f"/{index}/_search", "application/json", body, texts)


def _posts(
    target: str, content_type: str, body_of: Callable[[str], object], texts: Sequence[str]
) -> list[bytes]:
    requests = []
    for number, text in enumerate(texts):
        body = orjson.dumps(body_of(text))
        framing = f"Content-Length: {len(body)}", f"Content-Type: {content_type}"
        headers = *framing, *visitors.as_browser(number)
        requests.append(visitors.request(f"POST {target}", headers, body))
    return requests
