"""OpenSearch's `_search`, with completion suggesters and nothing else."""

import re
from typing import Any, final
from urllib.parse import parse_qsl

import orjson
from rapidfuzz.distance import OSA, Levenshtein

from foretype.search.request import Hit, Request, Result
from foretype_node.bodies import public_fields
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

_SIZE = 5
_ALL = 1000
_FUZZINESS = re.compile(r"([012])(?:\.0)?|AUTO(?::(\d{1,4}),(\d{1,4}))?", re.ASCII)
_PATH = re.compile(r"(\*|[^*.-][^*.]*)(\.(\*|[^*.]+))*")
# `size` and `from` are those of the hits, of which a call with only suggesters has none.
_WITHOUT_EFFECT: set[str] = {
    *("size", "from", "timeout", "track_total_hits", "search_type", "request_cache", "preference"),
    *("pretty", "human", "error_trace", "ignore_unavailable", "allow_no_indices"),
    *("allow_partial_search_results", "expand_wildcards", "ignore_throttled"),
    *("batched_reduce_size", "max_concurrent_shard_requests", "ccs_minimize_roundtrips"),
}
_FUZZY: set[str] = {
    *("fuzziness", "min_length", "prefix_length", "transpositions"),
    *("unicode_aware", "max_determinized_states"),
}
_SUGGESTER: set[str] = {"prefix", "text", "completion"}
_COMPLETION: set[str] = {"field", "size", "shard_size", "skip_duplicates", "fuzzy", "contexts"}
_CONTEXT: set[str] = {"context", "boost", "prefix"}

Paths = list[list[str]]


@final
class Fuzzy:
    """The limits that a caller sets on Foretype's corrections. They can only narrow them."""

    def __init__(self, given: dict[str, Any], text: str) -> None:
        _refuse_others("fuzzy", given, _FUZZY)
        fuzziness = _FUZZINESS.fullmatch(str(given.get("fuzziness", "AUTO")).upper())
        if not fuzziness:
            raise CompatError("[fuzziness] must be 0, 1, 2, AUTO or AUTO:low,high")
        fixed, one_from, two_from = fuzziness.groups()
        by_length = (len(text) >= int(one_from or 3)) + (len(text) >= int(two_from or 6))
        is_short = len(text) < as_number("[min_length]", given.get("min_length", 3), 0)
        self._edits: int = 0 if is_short else int(fixed or by_length)
        self._prefix_length: int = as_number("[prefix_length]", given.get("prefix_length", 0), 0)
        self._transposes: bool = as_boolean("[transpositions]", given.get("transpositions", True))

    def allows(self, typed: str, correction: str) -> bool:
        if typed[: self._prefix_length] != correction[: self._prefix_length]:
            return False
        distance = OSA.distance if self._transposes else Levenshtein.distance
        return distance(typed.rstrip(), correction.rstrip()) <= self._edits


@final
class Suggester:
    def __init__(self, name: str, given: dict[str, Any], shared_text: object) -> None:
        _refuse_others(name, given, _SUGGESTER)
        completion = as_object("[completion]", given.get("completion"))
        _refuse_others("completion", completion, _COMPLETION)
        as_text("[field]", completion.get("field"))
        as_boolean("[skip_duplicates]", completion.get("skip_duplicates", True))  # there are none
        self.name: str = name
        self.text: str = as_text("[prefix]", given.get("prefix", given.get("text", shared_text)))
        self.size: int = as_number("[size]", completion.get("size", _SIZE), 1)
        self.filters: tuple[str, ...] = ()
        if "contexts" in completion:
            self.filters = _filters_for(as_object("[contexts]", completion["contexts"]))
        fuzzy = completion.get("fuzzy", False)
        self.fuzzy: Fuzzy | None = None
        if isinstance(fuzzy, dict) or as_boolean("[fuzzy]", fuzzy):
            self.fuzzy = Fuzzy(fuzzy if isinstance(fuzzy, dict) else {}, self.text)

    def keeps(self, hit: Hit, result: Result) -> bool:
        if not is_corrected(hit, result):
            return result.match_of(hit) != "partial" or self.fuzzy is not None
        return self.fuzzy is not None and self.fuzzy.allows(result.keys[0].text, hit.key)


@final
class OpenSearchCall:
    def __init__(self, index: str, query_string: str, body: bytes) -> None:
        self._index: IndexName = IndexName(index)
        self._suggesters: list[Suggester] = []
        self._has_source: bool = True
        self._includes: Paths = []
        self._excludes: Paths = []
        self._filter_path: Paths = []
        self._key_prefix: str = ""
        for name, value in read_body(body).items():
            self._set(name, value)
        if query_string:
            for name, value in parse_qsl(query_string, keep_blank_values=True):
                self._set(name, value)
        if not 0 < len(self._suggesters) <= MOST_SEARCHES:
            raise CompatError(f"[suggest] must have 1 to {MOST_SEARCHES} completion suggesters")
        # Where some corrections may be left out, those behind them are needed too.
        self.requests: list[Request] = [
            self._index.request(each.text, _ALL if each.fuzzy else each.size, each.filters)
            for each in self._suggesters
        ]

    def body(self, results: list[Result], degraded: bool) -> bytes:
        suggest = {}
        for at in range(len(results)):
            suggester = self._suggesters[at]
            suggest[self._key_prefix + suggester.name] = [self._entry(suggester, results[at])]
        failed: int = 1 if degraded else 0
        reply = {
            "took": 0,
            "timed_out": False,
            "_shards": {"total": 1 + failed, "successful": 1, "skipped": 0, "failed": failed},
            "hits": {"total": {"value": 0, "relation": "eq"}, "max_score": None, "hits": []},
            "suggest": suggest,
        }
        return orjson.dumps((_only(reply, self._filter_path) or {}) if self._filter_path else reply)

    def _set(self, name: str, value: object) -> None:
        if name == "suggest":
            suggest = as_object("[suggest]", value)
            text = suggest.pop("text", None)
            for key, each in suggest.items():
                self._suggesters.append(Suggester(key, as_object(f"[{key}]", each), text))
        elif name == "_source" and isinstance(value, dict):
            for key, each in value.items():
                self._set(f"_source_{key}", each)
        elif name == "_source" and value in (True, False, "true", "false"):
            self._has_source = as_boolean("[_source]", value)
        elif name in ("_source", "_source_includes", "_source_include"):
            self._includes = _paths(name, value)
        elif name in ("_source_excludes", "_source_exclude"):
            self._excludes = _paths(name, value)
        elif name == "filter_path":
            self._filter_path = _paths(name, value)
        elif name == "typed_keys":
            self._key_prefix = "completion#" if as_boolean(name, value or "true") else ""
        elif name not in _WITHOUT_EFFECT:
            raise CompatError(f"Foretype answers completion suggesters, and not [{name}]")

    def _entry(self, suggester: Suggester, result: Result) -> dict[str, Any]:
        hits: list[Hit] = self._index.hits_of(result)
        if result.tried_typos:
            hits = [hit for hit in hits if suggester.keeps(hit, result)]
        count: int = min(len(hits), suggester.size)
        options = []
        for rank in range(count):
            hit: Hit = hits[rank]
            source = public_fields(hit, result)
            option = {
                "text": hit.text,
                "_index": self._index.name,
                "_id": record_id(hit),
                "_score": float(count - rank),
            }
            if self._has_source:
                option["_source"] = self._chosen(source)
            options.append(option)
        length = len(suggester.text.encode("utf-16-le")) // 2  # as Java counts
        return {"text": suggester.text, "offset": 0, "length": length, "options": options}

    def _chosen(self, source: dict[str, Any]) -> object:
        chosen: object = (_only(source, self._includes) or {}) if self._includes else source
        return (_without(chosen, self._excludes) or {}) if self._excludes else chosen


def _refuse_others(name: str, given: dict[str, Any], known: set[str]) -> None:
    for key in given:
        if key not in known:
            raise CompatError(f"[{name}] Foretype does not support [{key}]")


def _filters_for(contexts: dict[str, Any]) -> tuple[str, ...]:
    """OpenSearch joins all contexts by OR, as Foretype does only with the values of one tag."""
    if len(contexts) != 1:
        raise CompatError("[contexts] Foretype supports one context, with any of its values")
    [(name, values)] = contexts.items()
    filters, boosts = [], []
    for each in values if isinstance(values, list) else [values]:
        given = each if isinstance(each, dict) else {"context": each}
        _refuse_others("contexts", given, _CONTEXT)
        value = given.get("context")
        boosts.append(given.get("boost", 1))
        if as_boolean("[prefix]", given.get("prefix", False)) or boosts[-1] != boosts[0]:
            raise CompatError("[contexts] Foretype supports neither [prefix] nor unequal [boost]s")
        text = str(value) if isinstance(value, int | float) else as_text("[context]", value)
        filters.append(f"{name}:{text}")
    if not filters or name.lstrip().startswith("-"):
        raise CompatError(f"[contexts] [{name}] must be a tag, with at least one value")
    return tuple(filters)


def _paths(name: str, value: object) -> Paths:
    paths = as_texts(f"[{name}]", value)
    for path in paths:
        if not _PATH.fullmatch(path):
            raise CompatError(f"[{name}] Foretype supports whole names and *, and not [{path}]")
    return [path.split(".") for path in paths]


def _below(paths: Paths, name: str) -> Paths:
    return [path[1:] for path in paths if path[0] == name or path[0] == "*"]


def _only(value: object, paths: Paths) -> object:
    """What the paths lead to, or None. They pass through lists."""
    if [] in paths:
        return value
    if isinstance(value, list):
        items = [_only(each, paths) for each in value]
        return [each for each in items if each is not None] or None
    if paths and isinstance(value, dict):
        parts = {name: _only(each, _below(paths, name)) for name, each in value.items()}
        return {name: each for name, each in parts.items() if each is not None} or None
    return None


def _without(value: object, paths: Paths) -> object:
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, each in value.items():
        if [] not in (below := _below(paths, name)):
            kept[name] = _without(each, below)
    return kept
