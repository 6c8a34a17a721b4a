"""From what the user named, a file, folder, glob or s3:// address, to files on this machine."""

import glob
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from foretype.errors import ForetypeError

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

WILDCARDS = "*?["
S3 = "s3://"


def find_files(location: str) -> list[str]:
    """Paths and s3:// addresses, in order."""
    return sorted(_objects(location) if location.startswith(S3) else _local(location))


def local_path(name: str, scratch: Path) -> Path:
    """Copies objects, and pipes such as /dev/stdin: the reader looks at a file's head first."""
    if not name.startswith(S3) and Path(name).is_file():
        return Path(name)
    copy = Path(mkdtemp(dir=scratch), "copy")
    if name.startswith(S3):
        with _bucket(name) as (client, bucket, key):
            client.download_file(bucket, key, str(copy))
    else:
        with Path(name).open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
    return copy


def _local(location: str) -> set[str]:
    named = Path(location).expanduser()
    matches = [named] if named.exists() else map(Path, glob.glob(str(named), recursive=True))  # noqa: PTH207
    paths = set()
    for match in matches:
        if match.is_dir():
            paths |= {p for p in match.rglob("*") if p.is_file() and _is_data(p.relative_to(match))}
        else:
            paths.add(match)
    return set(map(str, paths))


def _is_data(path: PurePath) -> bool:
    """Not .DS_Store, Spark's _SUCCESS, Excel's lock file or a read-me."""
    return not any(part.lower().startswith((".", "_", "~$", "readme")) for part in path.parts)


def _objects(location: str) -> set[str]:
    with _bucket(location) as (client, bucket, pattern):
        fixed = pattern[: min((pattern.index(c) for c in WILDCARDS if c in pattern), default=None)]
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=fixed)
        keys = (item["Key"] for page in pages for item in page.get("Contents", []))
        return {f"{S3}{bucket}/{key}" for key in keys if _is_named(key, pattern)}


@contextmanager
def _bucket(location: str) -> Iterator[tuple["S3Client", str, str]]:
    from botocore.exceptions import ClientError

    from foretype.store.s3 import TRANSFER_ERRORS, describe, s3_client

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
        return _is_data(PurePath(key.removeprefix(folder)))
    return key == pattern or fnmatchcase(key, pattern)
