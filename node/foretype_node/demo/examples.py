"""Texts to try on the page: one for each way of matching."""

import csv
from collections.abc import Callable
from importlib.resources import files

from foretype.index import Index
from foretype.text.folding import fold
from foretype_node.settings import Example

SAMPLES = files(__package__)
CANDIDATES = 300
LONGEST_EXAMPLE = 24


def sample_examples() -> list[Example]:
    rows = csv.DictReader((SAMPLES / "examples.csv").read_text("utf-8").splitlines())
    return [Example(**row) for row in rows]


def _start(phrase: str) -> str:
    return phrase[: min(4, max(2, len(phrase) - 1))].rstrip()


def _later_word(phrase: str) -> str:
    return max(phrase.split()[1:], key=len, default="")


def _any_order(phrase: str) -> str:
    return " ".join(phrase.split()[1::-1])


def _no_accents(phrase: str) -> str:
    words = " ".join(phrase.split()[:2])
    return plain if not words.isascii() and (plain := fold(words)).isascii() else ""


def _typo(phrase: str) -> str:
    words = " ".join(phrase.split()[:2])
    return words[:2] + words[3:1:-1] + words[4:] if words[:5].isalpha() else ""


WAYS: list[tuple[str, Callable[[str], str], str]] = [
    ("Start", _start, "start"),
    ("Later word", _later_word, "word"),
    ("Any order", _any_order, "any-order"),
    ("No accents", _no_accents, "start"),
    ("Typo", _typo, "typo"),
]
"""Each with what to type for a phrase, and the match that must then come of it."""


def examples_from(index: Index) -> list[Example]:
    """Made from the most popular phrases. A way that none of them shows is left out."""
    phrases = [text for text, _ in index.snapshot.popular(CANDIDATES)]
    examples = []
    for way, typed_for, match in WAYS:
        for place, phrase in enumerate(phrases):
            text = typed_for(phrase)
            if 0 < len(text) <= LONGEST_EXAMPLE and any(
                (row.text, row.match) == (phrase, match) for row in index.explain(text)
            ):
                examples.append(Example(way, text))
                phrases.append(phrases.pop(place))  # so that the next example is of another
                break
    return examples
