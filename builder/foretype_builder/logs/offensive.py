"""Lists offensive words, from the glin-profanity package and `offensive.toml`."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, get_args

from foretype.errors import ForetypeError
from foretype.text.word_list import WordList, fold_words, is_all_unspaced

_is_latin = re.compile(r"[a-z0-9]").search
_is_word = re.compile(r"[\w\s'\u0300-\u036f\u0e00-\u0e7f-]+").fullmatch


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
    return set(fold_words([word for word in words if _is_word(word)]))


def _innocent_phrases(neighbours: Mapping[str, Mapping[str, str]]) -> dict[str, list[str]]:
    phrases = {}
    for term, sides in zip(fold_words([*neighbours]), neighbours.values(), strict=True):
        gap = "" if is_all_unspaced(term) else " "
        phrases[term] = [
            *(word + gap + term for word in _listed(sides.get("before", ""))),
            *(term + gap + word for word in _listed(sides.get("after", ""))),
        ]
    return phrases


def _listed(words: str) -> set[str]:
    return set(fold_words([word.strip() for word in words.split(",")])) - {""}
