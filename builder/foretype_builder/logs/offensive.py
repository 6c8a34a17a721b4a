"""Finds offensive words, by the lists of the glin-profanity package and `offensive.toml`."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, get_args

from foretype.errors import ForetypeError
from foretype.text.characters import UNSPACED
from foretype.text.disguises import readings, spacings_of, suspects
from foretype.text.folding import fold_each

_is_latin = re.compile(r"[a-z0-9]").search
_is_unspaced = re.compile(f"[{UNSPACED}]+").fullmatch
_has_han = re.compile("[\u3400-\u9fff]").search
_is_word = re.compile(r"[\w\s'\u0300-\u036f\u0e00-\u0e7f-]+").fullmatch


class WordList:
    """Matches whole words with their accents, so that English `cum` spares Vietnamese `cúm`."""

    def __init__(self, terms: Iterable[str], innocent: Mapping[str, Sequence[str]]) -> None:
        """`innocent` gives the phrases in which a term does not count. All texts are folded."""
        self.terms = set(terms)
        self._innocent = innocent
        self._spacings = spacings_of(self.terms)
        self._first_words = {term.split()[0] for term in self.terms}
        self._longest = max((term.count(" ") + 1 for term in self.terms), default=0)
        # Where there are no spaces, a short term is mostly a part of some innocent word.
        inner = [t for t in self.terms if _is_unspaced(t) and len(t) >= (2 if _has_han(t) else 4)]
        self._inside = re.compile("|".join(sorted(inner, key=len, reverse=True)) or "(?!)")

    def find_all(self, texts: Sequence[str]) -> list[list[str]]:
        """Returns the terms that each text holds, as written or in disguise."""
        found = [*map(self._find, _fold(texts))]
        for terms, text, is_suspect in zip(found, texts, suspects(texts), strict=True):
            if is_suspect:
                unmasked = _fold(readings(text, self._spacings))
                terms[:] = {term for reading in unmasked for term in self._find(reading)}
        return found

    def used_by(self, texts: Sequence[str]) -> set[str]:
        """Returns the terms that these texts use at all, even in an innocent phrase."""
        return {term for folded in _fold(texts) for term in self._terms_in(folded)}

    def _find(self, folded: str) -> list[str]:
        found = self._terms_in(folded)
        if phrases := [phrase for term in found for phrase in self._innocent.get(term, ())]:
            return self._terms_in(_without(phrases, folded))
        return found

    def _terms_in(self, folded: str) -> list[str]:
        found = [] if folded.isascii() else self._inside.findall(folded)
        words = folded.split()
        if not self._first_words.isdisjoint(words):
            runs = (
                " ".join(words[start : start + length])
                for start in range(len(words))
                for length in range(1, self._longest + 1)
            )
            found += self.terms.intersection(runs)
        return found


@cache
def word_list(languages: tuple[str, ...] = ()) -> WordList:
    """Returns every language's list, less the everyday words of the site's `languages`.

    A word that is everyday in one language and offensive in another counts only if that other is
    English or is named. So does a short Latin word, as those mean something nearly everywhere.
    """
    sections = tomllib.loads(files(__package__).joinpath("offensive.toml").read_text("utf-8"))
    innocent = _innocent_phrases(sections.pop("innocent"))
    shared = sections.pop("shared")
    for unknown in set(languages) - set(sections):
        raise ForetypeError(f"--language {unknown}: there are word lists for {', '.join(sections)}")
    everyday = {name: _listed(section.get("everyday", "")) for name, section in sections.items()}
    everyday_somewhere = _listed(shared["everyday"]).union(*everyday.values())
    everyday_somewhere -= _listed(shared["strong"])
    terms: set[str] = set()
    for name, section in sections.items():
        words = (_packaged(name, section.get("only")) | _listed(section.get("more", ""))) - {""}
        if name in (*languages, "english"):
            terms |= words - everyday[name]
        else:
            terms |= {w for w in words - everyday_somewhere if len(w) > 3 or not _is_latin(w)}
    return WordList(terms.difference(*(everyday[name] for name in languages)), innocent)


def _packaged(language: Any, only: str | None) -> set[str]:
    import glin_profanity  # type: ignore[import-untyped]  # here, as it takes 0.1 s

    if language not in get_args(glin_profanity.Language):
        return set()
    words = glin_profanity.Filter({"languages": [language], "normalize_unicode": False}).words
    if only:
        words = filter(re.compile(only.replace("\n", "")).fullmatch, words)
    # Folding drops symbols, and would leave `a` of `a$$`.
    return set(_fold([word for word in words if _is_word(word)]))


def _innocent_phrases(neighbours: Mapping[str, Mapping[str, str]]) -> dict[str, list[str]]:
    phrases = {}
    for term, sides in zip(_fold([*neighbours]), neighbours.values(), strict=True):
        gap = "" if _is_unspaced(term) else " "
        phrases[term] = [
            *(word + gap + term for word in _listed(sides.get("before", ""))),
            *(term + gap + word for word in _listed(sides.get("after", ""))),
        ]
    return phrases


def _without(phrases: Iterable[str], folded: str) -> str:
    folded = f" {folded} "
    for phrase in sorted(phrases):
        folded = folded.replace(phrase if _is_unspaced(phrase) else f" {phrase} ", " \0 ")
    return folded


def _listed(words: str) -> set[str]:
    return set(_fold([word.strip() for word in words.split(",")])) - {""}


def _fold(texts: Sequence[str]) -> list[str]:
    return [folded.replace("-", " ").replace("'", " ") for folded in fold_each(texts)]
