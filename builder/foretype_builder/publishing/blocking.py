"""Changing a store's blocklist."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import compress, filterfalse
from typing import NamedTuple, Self
from unicodedata import unidata_version

from foretype.blocklist import Blocklist
from foretype.errors import ForetypeError
from foretype.store import Store
from foretype.store.documents import BLOCKLIST, decode_terms, encode_blocklist, encode_terms
from foretype.store.objects import MissingError
from foretype.store.store import EMPTY_BLOCKLIST
from foretype.store.versions import version_key
from foretype.text.folding import FOLDING_VERSION, fold, fold_each
from foretype.text.spelling import MAX_LENGTH, tidy_all

BUILT_WITH = "built-with.json"
ORDER = f"folding {FOLDING_VERSION}, Unicode {unidata_version}"
"""Marks a list that is sorted by folded text, as this release folds it."""
BISECTION_COST = 100
"""Finding one line by bisection takes about as long as folding this many at once."""
WILDCARD = re.compile(r"^\*\w|\w\*$")
"""As other tools' lists have it. Folding drops the star, so `gambl*` would miss `gambling`."""


class Kind(StrEnum):
    """In the order of `Blocklist.parts`."""

    WORDS = "words"
    EXACT = "exact"
    ALLOWED = "allowed"


class Line(NamedTuple):
    text: str
    kind: Kind = Kind.WORDS

    def __str__(self) -> str:
        return f"“{self.text}”" + ("" if self.kind is Kind.WORDS else f" ({self.kind})")


class Keys(dict[str, str]):
    """Folded texts, so that none is folded twice."""

    def __missing__(self, text: str) -> str:
        return self.setdefault(text, fold_each([text])[0])

    def of(self, texts: Sequence[str]) -> Iterator[str]:
        """Several times quicker than one at a time."""
        unknown = [*filterfalse(self.__contains__, texts)]
        self.update(zip(unknown, fold_each(unknown), strict=True))
        return map(self.__getitem__, texts)


def by_identity(lines: Iterable[Line], keys: Keys | None = None) -> dict[tuple[bool, str], Line]:
    """Spellings that block the same are one line, and a term is either exact or not."""
    lines, keys, allowed = list(lines), Keys() if keys is None else keys, Kind.ALLOWED
    found: dict[tuple[bool, str], Line] = {}
    for line, key in zip(lines, keys.of([line.text for line in lines]), strict=True):
        found.setdefault((line.kind is allowed, key), line)
    return found


def checked(lines: Sequence[Line], where: Callable[[int], str] = lambda _: "") -> list[Line]:
    """Tidies what a person wrote. `where` starts the message about the line at a position."""
    tidied = [*lines]
    for position, text in enumerate(tidy_all([line.text for line in lines])):
        if len(text) > MAX_LENGTH:
            raise ForetypeError(f"{where(position)}a term has at most {MAX_LENGTH} characters")
        if not (_is_word_character(text[:1]) or any(map(_is_word_character, text))):
            raise ForetypeError(f"{where(position)}{text!r} holds no word, so it matches nothing")
        if "*" in text and WILDCARD.search(text):
            raise ForetypeError(f"{where(position)}{text!r}: * is no wildcard, so list each word")
        if text != lines[position].text:
            tidied[position] = Line(text, lines[position].kind)
    return tidied


@lru_cache(16_384)
def _is_word_character(character: str) -> bool:
    return bool(fold(character))


def lines_of(blocklist: Blocklist) -> list[Line]:
    parts = zip(Kind, blocklist.parts, strict=True)
    return [Line(text, kind) for kind, texts in parts for text in texts]


def blocklist_of(lines: Iterable[Line]) -> Blocklist:
    lines = list(lines)
    return Blocklist.of(*([line.text for line in lines if line.kind is kind] for kind in Kind))


@dataclass(frozen=True)
class Change:
    added: list[Line]
    removed: list[Line]
    """With the lines that an added one replaced."""

    @classmethod
    def of(
        cls,
        old: Iterable[Line],
        add: Iterable[Line],
        remove: Iterable[Line],
        keys: Keys | None = None,
    ) -> Self:
        before, new = by_identity(old, keys), by_identity(add, keys)
        gone = by_identity(remove, keys).keys()
        removed = []
        for identity, line in before.items():
            if identity not in gone and new.get(identity, line).kind is line.kind:
                new.pop(identity, None)  # the spelling that is on the list stays
            elif new.get(identity) == line:
                del new[identity]
            else:
                removed.append(line)
        return cls([*new.values()], removed)


class StoredList:
    """A blocklist as it is stored: sorted by folded text, so that a change folds few lines."""

    def __init__(self, data: bytes = EMPTY_BLOCKLIST) -> None:
        parts, order = decode_terms(data)
        self._texts = dict(zip(Kind, parts, strict=True))
        self._keys = Keys()
        if order != ORDER:
            for texts in parts:
                self._sort(texts)

    def to_bytes(self) -> bytes:
        parts = [*self._texts.values()]
        return encode_terms(parts, ORDER) if any(parts) else EMPTY_BLOCKLIST

    def blocklist(self) -> Blocklist:
        return Blocklist.of(*self._texts.values())

    def like(self, lines: Collection[Line]) -> list[Line]:
        """Its lines, of any kind, whose text folds as one of these does."""
        key_of, found = self._keys.__getitem__, list[Line]()
        if not any(self._texts.values()):
            return found
        wanted = dict.fromkeys(self._keys.of([line.text for line in lines]))
        for kind, texts in self._texts.items():
            if BISECTION_COST * len(wanted) > len(texts):
                is_wanted = map(wanted.__contains__, self._keys.of(texts))
                found += (Line(text, kind) for text in compress(texts, is_wanted))
                continue
            for key in wanted:
                start = bisect_left(texts, key, key=key_of)
                end = bisect_right(texts, key, start, key=key_of)
                found += (Line(text, kind) for text in texts[start:end])
        return found

    def change(self, add: Sequence[Line], remove: Sequence[Line] = ()) -> Change:
        alike = self.like([*add, *remove])
        change = Change.of(alike, add, remove, self._keys)
        gone = by_identity(change.removed, self._keys)
        for kind, texts in self._texts.items():
            own = (line.text for line in alike if line.kind is kind)
            if old := {text for text in own if (kind is Kind.ALLOWED, self._keys[text]) in gone}:
                texts[:] = filterfalse(old.__contains__, texts)
            new = [line.text for line in change.added if line.kind is kind]
            if BISECTION_COST * len(new) > len(texts):
                texts += new
                self._sort(texts)
            else:
                for text in new:
                    insort(texts, text, key=self._keys.__getitem__)
        return change

    def _sort(self, texts: list[str]) -> None:
        keys = [*self._keys.of(texts)]
        texts[:] = [texts[place] for place in sorted(range(len(texts)), key=keys.__getitem__)]


def change_blocklist(
    store: Store, *, add: Iterable[Line] = (), remove: Iterable[Line] = (), dry_run: bool = False
) -> Change:
    add, remove = list(add), list(remove)
    if dry_run:
        return StoredList(store.document(BLOCKLIST) or EMPTY_BLOCKLIST).change(add, remove)
    tries = []

    def edit(data: bytes | None) -> bytes:
        assert data is not None  # the store reports a missing blocklist
        stored = StoredList(data)
        tries.append(change := stored.change(add, remove))
        return stored.to_bytes() if change.added or change.removed else data

    store.edit(BLOCKLIST, edit)
    return tries[-1]


def replace_blocklist(store: Store, lines: Sequence[Line]) -> int:
    """Returns the new length."""
    stored = StoredList()
    length = len(stored.change(lines).added)
    store.put(BLOCKLIST, stored.to_bytes())
    return length


def record_built_with(store: Store, version: str, blocklist: Blocklist) -> None:
    """Keeps the list that a version's build applied, for `needs_rebuild`."""
    if blocklist.term_count:
        stored = StoredList(encode_blocklist(blocklist))
        store.objects.write(version_key(version, BUILT_WITH), stored.to_bytes())


def built_with(store: Store, version: str) -> StoredList:
    try:
        return StoredList(store.objects.read(version_key(version, BUILT_WITH)).data)
    except MissingError:
        return StoredList()


def needs_rebuild(store: Store, change: Change, at_hand: Blocklist | None = None) -> bool:
    """Whether the live version's build may have left out phrases that the change lets through.

    With a similar list `at_hand`, only the terms that differ from it are folded.
    """
    allowed = [line.text for line in change.added if line.kind is Kind.ALLOWED]
    lifted = [line for line in change.removed if line.kind is not Kind.ALLOWED]
    live = store.live_manifest() if allowed or lifted else None
    if live is None or live.notes.get("blocked") == 0:
        return False
    applied = built_with(store, live.version)
    if any(line.kind is not Kind.ALLOWED for line in applied.like(lifted)):
        return True
    if not allowed:
        return False
    blocklist = applied.blocklist()
    if at_hand:
        blocklist.build_on(at_hand)
    return any(blocklist.hides_all(allowed))
