"""Where a version's files are in a store, copying them out, and verifying them in place."""

import re
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from foretype.errors import SnapshotError
from foretype.snapshot.manifest import MANIFEST_NAME, FileInfo, Manifest
from foretype.store.objects import MissingError, Objects
from foretype.store.state import NAME, checked_name

VERSIONS = "versions/"
VERSION_KEY = re.compile(rf"{VERSIONS}({NAME})/.+")


def version_key(version: str, name: str) -> str:
    return f"{VERSIONS}{checked_name(version)}/{name}"


def read_manifest(objects: Objects, version: str) -> Manifest:
    key = version_key(version, MANIFEST_NAME)
    try:
        manifest = Manifest.from_bytes(objects.read(key).data)
    except MissingError:
        raise SnapshotError(f"version {version}: {objects.location}/{key} is missing") from None
    except SnapshotError as error:
        named = version in str(error)
        raise SnapshotError(error if named else f"version {version}: {error}") from None
    if manifest.version != version:
        raise SnapshotError(f"version {version} holds the manifest of {manifest.version}")
    for name in manifest.files():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise SnapshotError(f"version {version} names a file outside its folder: {name}")
    return manifest


def fetch(
    objects: Objects, manifest: Manifest, directory: Path, shards: Collection[int] | None = None
) -> None:
    """Downloads whatever `directory` does not hold intact. Opening it verifies the rest."""
    for name, expected in manifest.files(shards).items():
        target = directory / name
        if target.exists() and FileInfo.of(target) == expected:
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)  # writing over a file that is mapped would be a SIGBUS
        try:
            objects.download(version_key(manifest.version, name), target)
        except MissingError:
            raise SnapshotError(f"version {manifest.version}: {name} is missing") from None
    (directory / MANIFEST_NAME).write_bytes(manifest.to_bytes())


def verify(objects: Objects, version: str) -> Manifest:
    """Raises SnapshotError unless the stored files are the manifest's.

    S3 checks what it receives and keeps, and a manifest is written last. So a file that is older
    than its manifest needs only the right size, and the others are downloaded.
    """
    manifest = read_manifest(objects, version)
    folder = version_key(version, "")
    if objects.folder:
        manifest.verify(objects.folder / folder)
        return manifest
    entries = {entry.key.removeprefix(folder): entry for entry in objects.entries(folder)}
    sealed = entries[MANIFEST_NAME].modified if MANIFEST_NAME in entries else 0
    for name, expected in manifest.files().items():
        if not (entry := entries.get(name)):
            raise SnapshotError(f"version {version}: {name} is missing")
        if entry.size != expected.size:
            raise SnapshotError(
                f"version {version}: {name} is damaged: {entry.size} bytes, not {expected.size}"
            )
        if entry.modified >= sealed and _download_info(objects, entry.key) != expected:
            raise SnapshotError(f"version {version}: {name} is damaged: its checksum is wrong")
    return manifest


def _download_info(objects: Objects, key: str) -> FileInfo:
    with TemporaryDirectory(prefix="foretype-verify-") as scratch:
        objects.download(key, copy := Path(scratch, "copy"))
        return FileInfo.of(copy)
