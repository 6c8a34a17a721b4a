"""A hit's `_highlightResult` and `_snippetResult`."""

import re
from html import escape
from typing import Any, final

from foretype.engine.highlights import Range, highlights
from foretype.search.request import Hit
from foretype_node.compat.calls import CompatError, as_number

_LONGEST_TAG = 100
_SNIPPET_WORDS = 10
_WORD = re.compile(r"\S+")
_PLACEHOLDER = re.compile(r"(?:__|<)/?a(?:a|is)-(?=highlight)")
_NOT_SEARCHED: set[str] = {"objectID", "id", "url", "image", "kind", "match", "currency"}


@final
class Highlighter:
    """Marks what matched, as one query asked for it.

    Algolia's libraries ask for tags such as `__ais-highlight__`, and escape the text themselves.
    Whoever asks for HTML tags puts the value into a page as it is, so there it is escaped here.
    """

    def __init__(self) -> None:
        self.before: str = "<em>"
        self.after: str = "</em>"
        self.ellipsis: str = "…"
        self.highlighted: list[str] | None = None
        """None is for all that are text."""
        self.snippets: dict[str, int] = {}
        """By attribute, how many words."""
        self._words: list[str] = []
        self._escapes: bool = True

    def add_snippets(self, attributes: list[str]) -> None:
        for each in attributes:
            name, _, words = each.partition(":")
            self.snippets[name] = as_number(each, words, 1) if words else _SNIPPET_WORDS

    def start(self, query: str) -> None:
        """To be called once the tags are set."""
        if max(len(self.before), len(self.after), len(self.ellipsis)) > _LONGEST_TAG:
            raise CompatError(f"A highlight tag or ellipsis has at most {_LONGEST_TAG} characters")
        self._words = query.lower().split()
        # React InstantSearch 6 has a placeholder that only looks like HTML.
        self._escapes = "<" in self.before and not self.before.startswith("<ais-highlight-")

    def add_to(self, record: dict[str, Any], hit: Hit, ranges: list[Range]) -> None:
        """`ranges` are those of the hit's own text."""
        marked: dict[str, Any] = {}
        snippets: dict[str, Any] = {}
        wanted = self.highlighted
        for name, value in record.items():
            is_marked: bool = name not in _NOT_SEARCHED if wanted is None else name in wanted
            words: int = 0
            if len(self.snippets):
                words = self.snippets.get(name, self.snippets.get("*", 0))
            if not (is_marked or words) or not isinstance(value, str):
                continue
            text: str = value
            is_own: bool = text == hit.text
            found: list[Range] = ranges if is_own else highlights(text, hit.key, True)
            matched: list[str] = self._words if found else []
            if found and not is_own:
                matched = [word for word in hit.key.split() if highlights(text, word, False)]
            level = "full" if len(matched) >= len(self._words) else "partial"
            level = level if matched else "none"
            if is_marked:
                marked[name] = {
                    "value": self._marked(text, found, 0, len(text)),
                    "matchLevel": level,
                    "fullyHighlighted": len(found) == 1 and found[0] == (0, len(text)),
                    "matchedWords": matched,
                }
            if words:
                snippets[name] = {"value": self._snippet(text, found, words), "matchLevel": level}
        if marked:
            record["_highlightResult"] = marked
        if snippets:
            record["_snippetResult"] = snippets

    def _snippet(self, text: str, ranges: list[Range], count: int) -> str:
        """That many words, around the first that matched."""
        words = [word.span() for word in _WORD.finditer(text)]
        if len(words) <= count:
            return self._marked(text, ranges, 0, len(text))
        matched: int = len([end for _, end in words if end <= ranges[0][0]]) if ranges else 0
        first: int = max(0, min(matched - (count - 1) // 2, len(words) - count))
        kept = self._marked(text, ranges, words[first][0], words[first + count - 1][1])
        before = f"{self.ellipsis} " if first and self.ellipsis else ""
        after = f" {self.ellipsis}" if first + count < len(words) and self.ellipsis else ""
        return before + kept + after

    def _marked(self, text: str, ranges: list[Range], start: int, end: int) -> str:
        is_plain: bool = _is_plain(text)
        marked: str = ""
        at: int = start
        for each in ranges:
            first: int = each[0]
            last: int = each[1]
            first, last = max(first, at), min(last, end)
            if first < last:
                between, matched = text[at:first], text[first:last]
                if not is_plain:
                    between, matched = self._as_text(between), self._as_text(matched)
                marked, at = f"{marked}{between}{self.before}{matched}{self.after}", last
        return marked + (text[at:end] if is_plain else self._as_text(text[at:end]))

    def _as_text(self, text: str) -> str:
        if self._escapes:
            return escape(text)
        if "highlight" not in text:
            return text
        # An invisible joiner, so that no phrase can pass for one of the libraries' tags.
        return _PLACEHOLDER.sub("\\g<0>\u2060", text)


def _is_plain(text: str) -> bool:
    for character in text:  # noqa: SIM110  (a generator would not be compiled in line)
        if character in "&<>\"'_":
            return False
    return True
