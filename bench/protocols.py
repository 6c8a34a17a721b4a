"""The same ten suggestions, asked for as the search box and as other engines' clients do."""

from collections.abc import Callable, Sequence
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
ALGOLIA_PARAMS = urlencode(
    {
        "hitsPerPage": LIMIT,
        "highlightPreTag": "__aa-highlight__",
        "highlightPostTag": "__/aa-highlight__",
    }
)


def box(texts: Sequence[str]) -> list[bytes]:
    return visitors.requests(texts, f"&limit={LIMIT}&detail=true", visitors.as_browser)


def algolia(texts: Sequence[str]) -> list[bytes]:
    """From autocomplete.js through client 4, whose encoded parameters cost more than client 5's."""

    def body(text: str) -> object:
        return {"requests": [{"indexName": "suggestions", "query": text, "params": ALGOLIA_PARAMS}]}

    return _posts(ALGOLIA_TARGET, "application/x-www-form-urlencoded", body, texts)


def opensearch(texts: Sequence[str]) -> list[bytes]:
    def body(text: str) -> object:
        completion = {"field": "suggest", "size": LIMIT, "skip_duplicates": True, "fuzzy": True}
        return {"suggest": {"found": {"prefix": text, "completion": completion}}}

    return _posts("/suggestions/_search", "application/json", body, texts)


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
