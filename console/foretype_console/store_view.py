"""The store as pages read it. Each part is worked out again only when what it rests on changes."""

import threading
from bisect import bisect_left, insort
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse
from typing import Any

from foretype.blocklist import Blocklist, Term
from foretype.errors import ForetypeError
from foretype.following.background import in_background
from foretype.following.follower import Decoder
from foretype.following.loader import LoadedVersion
from foretype.index import Index
from foretype.rules import Rules
from foretype.store import Store
from foretype.store.documents import BLOCKLIST, DECODERS, REQUIRED, RULES, Documents
from foretype.store.state import Copy, State
from foretype.text.folding import ACCENT, fold_each
from foretype_builder.publishing.blocking import Line, lines_of
from foretype_builder.publishing.publish import require_version
from foretype_builder.publishing.rule_files import Entry, entries_of

OPEN_VERSIONS = 3
FEW_LINES = 1000
PATIENCE_SECONDS = 0.15
"""How long a page waits for slow work before it shows what there is."""


@dataclass(frozen=True)
class Contents:
    """What the store held at one moment."""

    state: State
    documents: Documents
    rules_text: str
    problems: list[str]
    sorted_lines: SortedLines

    @property
    def blocklist(self) -> Blocklist:
        blocklist: Blocklist = self.documents[BLOCKLIST]
        return blocklist

    @property
    def entries(self) -> list[Entry]:
        return _entries(self.rules_text)

    @property
    def keyed_lines(self) -> list[tuple[str, Line]]:
        return self.sorted_lines.of(self.blocklist)


class StoreView:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._lock = threading.Lock()
        self._copies: dict[str, Copy] = {}
        self._decoder = Decoder()
        self._lines = SortedLines()
        self._version = lru_cache(OPEN_VERSIONS)(lambda name: _Version(store, name))

    def contents(self) -> Contents:
        """Reads the store's state afresh, so that an editor sees a change once it is saved."""
        with self._lock:
            state, problems = self.store.existing_state(), {}
            for name in DECODERS:
                held = self._copies.pop(name, None)
                try:
                    is_current = held and held.source == state.documents.get(name)
                    if copy := held if is_current else self.store.copy_of(name, state):
                        self._copies[name] = copy
                except ForetypeError as error:
                    problems[name] = str(error)
            self._decoder.take(self._copies)
            problems |= self._decoder.problems
            if fatal := problems.keys() & {*REQUIRED}:
                raise ForetypeError(problems[fatal.pop()])
            text = (
                self._copies[RULES].data.decode(errors="replace") if RULES in self._copies else ""
            )
            return Contents(state, self._decoder.documents, text, [*problems.values()], self._lines)

    def index(self, contents: Contents, version: str = "") -> Index:
        """The live version or a named one, under the blocklist, the rules and the overlays."""
        version = version or contents.state.live or self.store.live()
        require_version(self.store, contents.state, version)
        with self._lock:
            opened = self._version(version)
        return opened.index(contents.documents)


class _Version:
    """One version, opened on first use. Its own lock keeps it from holding up pages on others."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._lock = threading.Lock()
        self._loaded: LoadedVersion | None = None

    def index(self, documents: Documents) -> Index:
        with self._lock:
            loaded = self._loaded or self._open()
            self._loaded = loaded.with_documents(documents)
            return self._loaded.index

    def _open(self) -> LoadedVersion:
        snapshot = self._store.snapshot(self._name)
        # The first term that is previewed would have to wait while disguised phrases are read.
        Index(snapshot, Blocklist([Term("preview")]))
        return LoadedVersion(Index(snapshot), {})


class Latest[Result]:
    """The last result of work that may take longer than a page should."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._basis: Any = None
        self._work: Future[Result] | None = None
        self._result: Result | None = None

    def get(self, basis: Any, work: Callable[[], Result]) -> tuple[Result | None, bool]:
        """Returns the last result, and whether a newer one is still to come.

        It starts `work` if the `basis`, on which the result depends, has changed.
        """
        with self._lock:
            if self._work is None or (self._work.done() and basis != self._basis):
                if self._work and not self._work.exception():
                    self._result = self._work.result()
                self._basis, self._work = basis, in_background(work)
            running, is_outdated = self._work, basis != self._basis
        if not wait([running], PATIENCE_SECONDS).done:
            return self._result, True
        if running.exception():
            self._basis = None  # so that the next look tries again
        return running.result(), is_outdated


def markets_of(index: Index) -> list[str]:
    return sorted({*index.snapshot.manifest.markets, *index.rules.markets})


def plain_key(text: str) -> str:
    """What to search in, so that case, accents and punctuation do not matter."""
    return _plain_keys([text])[0]


def _plain_keys(texts: list[str]) -> list[str]:
    return [ACCENT.sub("", key) for key in fold_each(texts)]


@lru_cache(1)
def _entries(text: str) -> list[Entry]:
    Rules.parse(text)
    return entries_of(text)


class SortedLines:
    """A blocklist's lines in order, each after its `plain_key`. Only changes are folded anew."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocklist = Blocklist()
        self._lines: list[tuple[str, Line]] = []

    def of(self, new: Blocklist) -> list[tuple[str, Line]]:
        with self._lock:
            if (old := self._blocklist) is not new:
                added, gone = map(_keyed, new.since(old))
                lines = [*self._lines]  # a page may still be reading the old one
                if len(added) + len(gone) > FEW_LINES:
                    lines = sorted([*filterfalse({*gone}.__contains__, lines), *added])
                else:
                    for each in gone:
                        del lines[bisect_left(lines, each)]
                    for each in added:
                        insort(lines, each)
                self._blocklist, self._lines = new, lines
            return self._lines


def _keyed(blocklist: Blocklist) -> list[tuple[str, Line]]:
    lines = lines_of(blocklist)
    return [*zip(_plain_keys([line.text for line in lines]), lines, strict=True)]
