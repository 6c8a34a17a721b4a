"""The inputs of a build, each with its files listed and none of them opened yet."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from foretype.errors import ForetypeError
from foretype.plurals import counted
from foretype.store import Store
from foretype_builder.reading import postgres
from foretype_builder.reading.locations import find_files
from foretype_builder.reading.roles import KINDS, QUERIES, Kind
from foretype_builder.settings import Settings
from foretype_builder.summary import Tally

if TYPE_CHECKING:
    from foretype_builder.live.cleared import Cleared


@dataclass(frozen=True)
class Source:
    kind: Kind
    label: str
    name: str
    """For messages, so it holds no password."""
    files: list[str]
    """Or the one address of a database, or of a history."""
    is_history: bool = False
    cleared: Sequence["Cleared"] = ()
    """The searches that a history's reader must leave out."""
    notes: tuple[str, ...] = ()
    """For the summary."""

    def files_here(self, scratch: Path, tally: Tally) -> list[str]:
        """The live worker changes a history's files at any moment, so they are copied first."""
        if not self.is_history:
            return self.files
        from foretype_builder.live.cleared import leave_out
        from foretype_builder.live.history import copy_history

        if not (folder := copy_history(self.files[0], scratch)):
            return []
        if removed := leave_out(self.cleared, find_files(str(folder))):
            tally.note(f"left out: {counted(removed, 'search', 'searches')} behind cleared trends")
        return find_files(str(folder))


def find_sources(settings: Settings, store: Store | None = None) -> list[Source]:
    """`store` says which of the history's searches were cleared."""
    if not settings.has_inputs:
        raise ForetypeError("nothing to build from: give --phrases, --queries or --catalog")
    sources = [
        _source(kind, number, os.fspath(location))
        for kind in KINDS
        for number, location in enumerate(getattr(settings, kind.name), 1)
    ]
    sources = _each_log_once(sources)
    if settings.history:
        from foretype_builder.live.trends import read_trends

        location = os.fspath(settings.history)
        cleared = read_trends(store).cleared if store else []
        sources.append(Source(QUERIES, QUERIES.name, location, [location], True, cleared))
    return sources


def _source(kind: Kind, number: int, location: str) -> Source:
    # The publish gate compares sources by label, so no file name or date goes into one.
    label = kind.name if number == 1 or kind == QUERIES else f"{kind.name} {number}"
    if location.startswith(postgres.SCHEMES):
        return Source(kind, label, postgres.NAME, [location])
    if files := find_files(location):
        return Source(kind, label, files[0] if len(files) == 1 else location, files)
    raise ForetypeError(f"{location}: no such file, and no file in it or matching it")


def _each_log_once(sources: list[Source]) -> list[Source]:
    """Leaves out a log's file that came before, by any name or as a copy: the floor would count
    its searches twice."""
    by_size: dict[int | None, list[str]] = defaultdict(list)

    def is_new(name: str) -> bool:
        size = Path(name).stat().st_size if os.path.isfile(name) else None  # noqa: PTH113
        earlier = by_size[size]
        if name in earlier or (size and any(filecmp.cmp(name, each, False) for each in earlier)):
            return False
        earlier.append(name)
        return True

    kept, repeats = [], 0
    for source in sources:
        files = [*filter(is_new, source.files)] if source.kind == QUERIES else source.files
        repeats += len(source.files) - len(files)
        if files:
            kept.append(replace(source, files=files))
    notes = (f"read once: {counted(repeats, 'file')} given twice, or copied",) * bool(repeats)
    return [replace(each, notes=notes) if each.kind == QUERIES else each for each in kept]
