"""The inputs of a build: from a file, folder, glob or s3:// address to the files that it names."""

import filecmp
import glob
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from tempfile import mkdtemp
from typing import TYPE_CHECKING

lazy from botocore.exceptions import ClientError

from foretype.errors import ForetypeError
from foretype.store import Store
from foretype.wording import counted
from foretype_builder.reading import postgres
from foretype_builder.reading.roles import KINDS, QUERIES, Kind
from foretype_builder.settings import Settings
from foretype_builder.summary import Tally
lazy from foretype.store.s3 import TRANSFER_ERRORS, describe, s3_client
lazy from foretype_builder.live.cleared import Cleared, leave_out
lazy from foretype_builder.live.history import copy_history
lazy from foretype_builder.live.trends import read_trends

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

WILDCARDS = "*?["
S3 = "s3://"


@dataclass(frozen=True)
class Source:
    kind: Kind
    label: str
    name: str
    """For messages, so it holds no password."""
    files: list[str]
    """Or the one address of a database, or of a history."""
    is_history: bool = False
    cleared: Sequence[Cleared] = ()
    """The searches that a history's reader must leave out."""
    notes: tuple[str, ...] = ()
    """For the summary."""

    def files_here(self, scratch: Path, tally: Tally) -> list[str]:
        """Returns the files to read. A history's are copied first, as its worker changes them."""
        if not self.is_history:
            return self.files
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
    if not repeats:
        return kept
    notes = (f"read once: {counted(repeats, 'file')} given twice, or copied",)
    return [replace(each, notes=notes) if each.kind == QUERIES else each for each in kept]


def find_files(location: str) -> list[str]:
    """Returns the paths or s3:// addresses that a location names, sorted."""
    return sorted(_objects(location) if location.startswith(S3) else _local(location))


def local_path(name: str, scratch: Path) -> Path:
    """Returns a file that can be read twice. An S3 object or a pipe is copied for that."""
    if not name.startswith(S3) and Path(name).is_file():
        return Path(name)
    copy = new_path(scratch)
    if name.startswith(S3):
        with _bucket(name) as (client, bucket, key):
            client.download_file(bucket, key, str(copy))
    else:
        with Path(name).open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
    return copy


def new_path(scratch: Path) -> Path:
    return Path(mkdtemp(dir=scratch), "copy")


def _local(location: str) -> set[str]:
    named = Path(location).expanduser()
    matches = [named] if named.exists() else map(Path, glob.glob(str(named), recursive=True))  # noqa: PTH207
    paths = set()
    for match in matches:
        if match.is_dir():
            paths |= {p for p in match.rglob("*") if p.is_file() and is_data(p.relative_to(match))}
        else:
            paths.add(match)
    return set(map(str, paths))


def is_data(path: PurePath) -> bool:
    """Whether a file in a folder is an input, unlike .DS_Store, _SUCCESS or a read-me."""
    return not any(part.lower().startswith((".", "_", "~$", "readme")) for part in path.parts)


def _objects(location: str) -> set[str]:
    with _bucket(location) as (client, bucket, pattern):
        fixed = pattern[: min((pattern.index(c) for c in WILDCARDS if c in pattern), default=None)]
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=fixed)
        keys = (item["Key"] for page in pages for item in page.get("Contents", []))
        return {f"{S3}{bucket}/{key}" for key in keys if _is_named(key, pattern)}


@contextmanager
def _bucket(location: str) -> Iterator[tuple[S3Client, str, str]]:
    bucket, _, key = location.removeprefix(S3).partition("/")
    try:
        yield s3_client(), bucket, key
    except (ClientError, *TRANSFER_ERRORS) as error:
        raise ForetypeError(f"{location}: {describe(error)}") from None


def _is_named(key: str, pattern: str) -> bool:
    if key.endswith("/"):
        return False
    folder = pattern.rstrip("/") + "/" if pattern else ""
    if key.startswith(folder):
        return is_data(PurePath(key.removeprefix(folder)))
    return key == pattern or fnmatchcase(key, pattern)
