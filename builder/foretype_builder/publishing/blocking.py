"""Changing a store's blocklist."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import compress
from operator import not_
from typing import NamedTuple, Self

from foretype.blocklist import Blocklist, Term
from foretype.errors import ForetypeError
from foretype.store import Store
from foretype.store.documents import BLOCKLIST, decode_terms, encode_blocklist, encode_terms
from foretype.text.folding import fold_all, fold_each
from foretype.text.spelling import MAX_LENGTH, tidy_all
from foretype_builder.publishing.publish import built_with

WILDCARD = re.compile(r"^\*\w|\w\*$")
"""As other tools' lists have it. Folding drops the star, so `gambl*` would miss `gambling`."""


class Kind(StrEnum):
    """In the order of `decode_terms`."""

    WORDS = "words"
    EXACT = "exact"
    ALLOWED = "allowed"


class Line(NamedTuple):
    text: str
    kind: Kind = Kind.WORDS


def by_identity(lines: Iterable[Line]) -> dict[tuple[bool, str], Line]:
    """Spellings that block the same are one line, and a term is either exact or not."""
    lines = list(lines)
    found: dict[tuple[bool, str], Line] = {}
    for line, key in zip(lines, fold_each([line.text for line in lines]), strict=True):
        found.setdefault((line.kind is Kind.ALLOWED, key), line)
    return found


def checked(lines: Sequence[Line], where: Callable[[int], str] = lambda _: "") -> list[Line]:
    """Tidies what a person wrote. `where` starts the message about the line at a position."""
    texts = tidy_all([line.text for line in lines])
    for position, (text, key) in enumerate(zip(texts, fold_all(texts), strict=True)):
        if len(text) > MAX_LENGTH:
            raise ForetypeError(f"{where(position)}a term has at most {MAX_LENGTH} characters")
        if not key:
            raise ForetypeError(f"{where(position)}{text!r} holds no word, so it matches nothing")
        if WILDCARD.search(text):
            raise ForetypeError(f"{where(position)}{text!r}: * is no wildcard, so list each word")
    return [Line(text, line.kind) for text, line in zip(texts, lines, strict=True)]


def lines_of(blocklist: Blocklist) -> list[Line]:
    terms = (Line(term.text, Kind.EXACT if term.exact else Kind.WORDS) for term in blocklist.terms)
    return [*terms, *(Line(text, Kind.ALLOWED) for text in blocklist.allowed)]


def blocklist_of(lines: Iterable[Line]) -> Blocklist:
    lines = list(lines)
    return Blocklist(
        [Term(text, kind is Kind.EXACT) for text, kind in lines if kind is not Kind.ALLOWED],
        [text for text, kind in lines if kind is Kind.ALLOWED],
    )


@dataclass(frozen=True)
class Change:
    added: list[Line]
    removed: list[Line]
    """With the lines that an added one replaced."""
    result: list[Line]
    """What became of the lines that it was given."""

    @classmethod
    def of(cls, old: Iterable[Line], add: Iterable[Line], remove: Iterable[Line]) -> Self:
        before = by_identity(old)
        after = dict(before)
        for identity in by_identity(remove):
            after.pop(identity, None)
        for identity, line in by_identity(add).items():
            if identity not in after or after[identity].kind is not line.kind:
                after[identity] = line
        return cls(
            added=[line for key, line in after.items() if before.get(key) != line],
            removed=[line for key, line in before.items() if after.get(key) != line],
            result=list(after.values()),
        )


def change_blocklist(
    store: Store, *, add: Iterable[Line] = (), remove: Iterable[Line] = (), dry_run: bool = False
) -> Change:
    add, remove = list(add), list(remove)
    if dry_run:
        return Change.of(lines_of(store.blocklist()), add, remove)
    tries = []

    def edit(data: bytes | None) -> bytes:
        assert data is not None  # the store reports a missing blocklist
        # The list may be long, so only the texts that the change is about become lines.
        keys = {key for _, key in by_identity([*add, *remove])}
        touched, kept = list[Line](), dict[Kind, list[str]]()
        for kind, texts in zip(Kind, decode_terms(data), strict=True):
            is_touched = [key in keys for key in fold_each(texts)]
            touched += (Line(text, kind) for text in compress(texts, is_touched))
            kept[kind] = [*compress(texts, map(not_, is_touched))]
        tries.append(Change.of(touched, add, remove))
        for text, kind in tries[-1].result:
            kept[kind].append(text)
        return encode_terms(*kept.values())

    store.edit(BLOCKLIST, edit)
    return tries[-1]


def replace_blocklist(store: Store, lines: Iterable[Line]) -> int:
    """Returns the new length."""
    result = Change.of((), lines, ()).result
    store.put(BLOCKLIST, encode_blocklist(blocklist_of(result)))
    return len(result)


def needs_rebuild(store: Store, change: Change) -> bool:
    """Whether the live version's build may have left out phrases that the change lets through."""
    live = store.live_manifest()
    if live is None or live.notes.get("blocked") == 0:
        return False
    allowed = [line.text for line in change.added if line.kind is Kind.ALLOWED]
    lifted = by_identity(line for line in change.removed if line.kind is not Kind.ALLOWED)
    if not (allowed or lifted):
        return False
    applied = built_with(store, live.version)
    return any(applied.hides_all(allowed)) or any(map(lifted.get, by_identity(lines_of(applied))))
