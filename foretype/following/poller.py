"""Keeps a view of the store's state and documents fresh, at one request per node per interval.

Workers take turns to ask, and share each answer through the cache. A request never waits for the
one before it, so one that hangs delays nothing. No worker leads, so none is missed if it dies.
"""

import os
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import msgpack
import xxhash

from foretype.errors import ForetypeError
from foretype.following.background import in_background
from foretype.store.documents import BLOCKLIST, CHANGES, DECODERS, RULES
from foretype.store.files import locked, replacing
from foretype.store.objects import MissingError, Tagged
from foretype.store.state import IDENTITY, STATE_KEY, Copy, Document, State
from foretype.store.store import EMPTY_BLOCKLIST, Store

CHECKSUM_BYTES = 16
OPERATORS_DOCUMENTS = BLOCKLIST, RULES
MOST_REQUESTS_UNDER_WAY = 16
QUICK_REPLY_SECONDS = 0.05
STALE_SECONDS = 1.0
"""With a view this old, a worker stops relying on the others to ask."""
START_SECONDS = 2.0
"""How long a starting node waits for the store before it trusts what the cache remembers."""


@dataclass(frozen=True)
class Contents:
    state_file: Tagged
    copies: dict[str, Copy]
    """Of each document, the last that could be read."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why a document's copy is not the current one."""

    @cached_property
    def state(self) -> State:
        return State.from_bytes(self.state_file.data)

    def outdated(self, state: State) -> list[str]:
        """The documents to fetch, now that the store is in `state`."""
        held = {name: copy.source for name, copy in self.copies.items()}
        return [
            name
            for name in DECODERS
            if name in self.problems or held.get(name) != state.documents.get(name)
        ]

    @cached_property
    def packed(self) -> bytes:
        sources = {name: vars(copy.source) for name, copy in self.copies.items()}
        body = msgpack.packb([self.state_file.data, self.state_file.etag, sources, self.problems])
        return xxhash.xxh3_128_digest(body) + body


@dataclass(frozen=True)
class View:
    contents: Contents
    asked: float
    """When the request was sent: the contents are at least as new as that."""


class SharedView:
    """One small file, whose modification time is `asked`, and a file for each document.

    So a document that changes every few seconds makes no worker write or read the others.
    """

    def __init__(self, cache: Path) -> None:
        self._path = cache / "view-1"
        self._lock = cache / "view.lock"
        self._documents = cache / "documents"

    def read(self, known: View | None) -> View | None:
        """Reads only what is not `known`."""
        with suppress(OSError), self._path.open("rb") as file:
            asked = os.fstat(file.fileno()).st_mtime
            packed = file.read()
            if known and known.contents.packed == packed:
                return replace(known, asked=asked)
            checksum, body = packed[:CHECKSUM_BYTES], packed[CHECKSUM_BYTES:]
            if checksum == xxhash.xxh3_128_digest(body):
                state, etag, sources, problems = msgpack.unpackb(body)
                held = known.contents.copies if known else {}
                copies = {
                    name: copy
                    for name, source in sources.items()
                    if (copy := self._copy(Document(**source), held.get(name)))
                }
                return View(Contents(Tagged(state, etag), copies, problems), asked)
        return None

    def write(self, view: View) -> None:
        """A failure, such as a full disk, only makes each worker ask the store for itself."""
        times = view.asked, view.asked
        files = {self._file(source): data for source, data in view.contents.copies.values()}
        with suppress(OSError), locked(self._lock, wait=False):
            for path, data in files.items():
                if not path.exists():
                    with replacing(path) as partial:
                        partial.write_bytes(data)
            if self._path.exists() and self._path.read_bytes() == view.contents.packed:
                os.utime(self._path, times)
                return
            with replacing(self._path) as partial:
                partial.write_bytes(view.contents.packed)
                os.utime(partial, times)
            for path in {*self._documents.iterdir()} - files.keys():
                path.unlink()

    def _copy(self, source: Document, held: Copy | None) -> Copy | None:
        """What is `held` stands in for a file that is damaged, or was replaced a moment ago."""
        if held and held.source == source:
            return held
        with suppress(OSError):
            data = self._file(source).read_bytes()
            if Document.of(source.key, data) == source:
                return Copy(source, data)
            self._file(source).unlink()  # the next worker to share its view writes it anew
        return held

    def _file(self, source: Document) -> Path:
        return self._documents / source.checksum


class Poller:
    def __init__(self, store: Store, cache: Path, *, resumed: bool = False) -> None:
        """`resumed` is for a worker that replaces one that was serving."""
        self._pinned = resumed
        """It has served from the store of its view, and so takes no other."""
        self._store = store
        self._shared = SharedView(cache)
        self._turn = cache / "turn"
        self._requests: dict[Future[View], float] = {}
        self._started = time.time()
        self._asked = 0.0
        self._view: View | None = None
        self._failure: tuple[float, BaseException] | None = None

    @property
    def failure(self) -> BaseException | None:
        """Why the latest request failed, if it did."""
        if self._failure and not (self._view and self._view.asked > self._failure[0]):
            return self._failure[1]
        return None

    @property
    def last_read(self) -> float | None:
        """To a node that has seen no state, hearing that there is none counts as an answer."""
        if self._view and self._is_trusted():
            return self._view.asked
        if self._failure and isinstance(self._failure[1], MissingError):
            return self._failure[0]
        return None

    def look(self) -> View | None:
        """The newest view that can be trusted. Returns within a few hundredths of a second."""
        self._adopt(self._shared.read(self._view))
        if len(self._requests) < MOST_REQUESTS_UNDER_WAY and self._take_turn():
            asked = self._asked = time.time()
            known = self._view.contents if self._view else None
            starting = not self._view or self._view.asked < self._started
            request = in_background(lambda: View(self._read(known, starting=starting), asked))
            self._requests[request] = asked
            wait([request], QUICK_REPLY_SECONDS)
        for request in [request for request in self._requests if request.done()]:
            asked = self._requests.pop(request)
            if error := request.exception():
                self._failure = asked, error
            elif self._adopt(request.result()):
                self._shared.write(request.result())
        if not (self._view and self._is_trusted()):
            return None
        self._pinned = self._pinned or self._view.contents.state.live is not None
        return self._view

    def _adopt(self, view: View | None) -> bool:
        """Replies can overtake each other. A time in the future means the clock was set back."""
        held = self._view.asked if self._view and self._view.asked <= time.time() else 0
        if view is None or view.asked <= held or (self._view and view.asked > time.time()):
            return False
        if self._view and view.contents is not self._view.contents:
            known = self._view.contents.state  # another node may share the cache, and have moved
            if self._is_bound_to(known) and not view.contents.state.continues(known):
                return False
        self._view = view
        return True

    def _is_bound_to(self, known: State) -> bool:
        """Whether no other store may take its place. A restart frees it if nothing was hidden."""
        blocklist = known.documents.get(BLOCKLIST)
        has_terms = blocklist and blocklist != Document.of(blocklist.key, EMPTY_BLOCKLIST)
        hides = bool(has_terms) or CHANGES in known.documents
        # Without an identity, an old cache cannot tell another store from a much later state.
        return self._pinned or (hides and IDENTITY in known.documents)

    def _is_trusted(self) -> bool:
        """A view from before this process started stands in during an outage, and only then."""
        if self._view and self._started <= self._view.asked <= time.time():
            return True
        if self._failure:
            return self._pinned or not isinstance(self._failure[1], MissingError)
        return abs(time.time() - self._started) > START_SECONDS

    def _take_turn(self) -> bool:
        """Whether this worker asks now. The `turn` file's time is when any of them last did."""
        now, interval = time.time(), self._store.objects.poll_seconds
        if abs(now - self._asked) < interval:
            return False
        alone = not self._asked or not self._view or abs(now - self._view.asked) > STALE_SECONDS
        try:
            with locked(self._turn, wait=False):
                if not alone and abs(now - self._turn.stat().st_mtime) < interval:
                    return False
                os.utime(self._turn, (now, now))
                return True
        except BlockingIOError:
            return alone
        except OSError:
            return True

    def _read(self, known: Contents | None, *, starting: bool) -> Contents:
        try:
            state_file = self._store.objects.read(STATE_KEY, known.state_file if known else None)
        except MissingError:
            raise MissingError(f"there is no store at {self._store.location}") from None
        state = State.from_bytes(state_file.data)
        if known and self._is_bound_to(known.state):
            state.check_continues(known.state, self._store.location)
        elif known and not state.continues(known.state):
            known = None
        names = known.outdated(state) if known else [*DECODERS]
        if known and not starting and _operator_acted(known.state, state):
            # An overlay can be large, so it waits for the next request.
            names = [name for name in names if name in OPERATORS_DOCUMENTS]
        copies, problems = (dict(known.copies), dict(known.problems)) if known else ({}, {})
        for name in names:
            problems.pop(name, None)
            try:
                if copy := self._store.copy_of(name, state):
                    copies[name] = copy
                else:
                    copies.pop(name, None)
            except ForetypeError as error:
                problems[name] = str(error)
        return Contents(state_file, copies, problems)


def _operator_acted(before: State, after: State) -> bool:
    return before.live != after.live or any(
        before.documents.get(name) != after.documents.get(name) for name in OPERATORS_DOCUMENTS
    )
