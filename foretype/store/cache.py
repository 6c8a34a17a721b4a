"""Local copies of versions, shared by the processes that serve the same shards of a store.

Nodes copy from a folder too: a mapped file that is rewritten or lost on a network mount would
kill them. A copy is verified whenever it is opened, so nothing here needs to survive a crash.
"""

import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import platformdirs
import xxhash

from foretype.errors import SnapshotError
from foretype.snapshot.manifest import Manifest
from foretype.snapshot.reader import Snapshot
from foretype.store.files import locked
from foretype.store.objects import Objects
from foretype.store.versions import fetch, read_manifest, version_key

MARKER = "foretype-store"
"""A file in each cache, which holds the store's path if that is a folder."""
ABANDONED_SECONDS = 7 * 24 * 3600
DELETED_STORE_SECONDS = 60


def default_root() -> Path:
    return Path(os.getenv("FORETYPE_CACHE_DIR") or platformdirs.user_cache_dir("foretype"))


class VersionCache:
    def __init__(
        self,
        objects: Objects,
        purpose: str,
        root: Path | None = None,
        shards: Collection[int] | None = None,
        shard_count: int | None = None,
    ) -> None:
        self._objects = objects
        self._shards = shards
        self._shard_count = shard_count
        root = root or default_root()
        identity = f"{objects.identity} {shards and sorted(shards)} {shard_count}"
        self.folder = root / f"{purpose}-{xxhash.xxh3_64_hexdigest(os.fsencode(identity))}"
        self._versions = self.folder / "versions"

    def open(self, version: str) -> Snapshot:
        """Asks the store only for what the cache lacks. Other processes wait for that download."""
        directory = self._versions / version
        try:
            self._mark_used()
            with locked(directory / ".lock"):
                os.utime(directory)
                with suppress(SnapshotError):
                    return self._open(directory)
                manifest = read_manifest(self._objects, version)
                self._check_shards(manifest)
                fetch(self._objects, manifest, directory, self._shards)
                return self._open(directory)
        except OSError as error:
            if not self._objects.folder:
                raise SnapshotError(
                    f"version {version}: cannot write to the cache {self.folder}: {error.strerror}"
                ) from error
            # With no room for a copy, a folder's own files are better than no suggestions.
            return self._open(self._objects.folder / version_key(version, ""))

    def versions(self) -> list[str]:
        """The most recently used first."""
        used = {}
        with suppress(OSError):
            for directory in self._versions.iterdir():
                with suppress(FileNotFoundError):
                    used[directory.name] = directory.stat().st_mtime
        return sorted(used, key=used.__getitem__, reverse=True)

    def evict(self, keep: Collection[str | None], unused_since: float) -> None:
        """Spares what was used lately, since another process may know of a newer state."""
        for version in self.versions():
            directory = self._versions / version
            with suppress(OSError):
                if version not in keep and directory.stat().st_mtime < unused_since:
                    with locked(directory / ".lock", wait=False):
                        shutil.rmtree(directory)

    def remove_abandoned(self) -> None:
        """Removes the caches of stores that nothing on this machine follows any more."""
        with suppress(OSError):
            for marker in self.folder.parent.glob(f"*/{MARKER}"):
                cache = marker.parent
                idle = time.time() - max(path.stat().st_mtime for path in cache.iterdir())
                folder = os.fsdecode(marker.read_bytes())
                is_deleted = folder and not Path(folder).exists()
                patience = DELETED_STORE_SECONDS if is_deleted else ABANDONED_SECONDS
                if cache != self.folder and idle > patience:
                    shutil.rmtree(cache)

    def _mark_used(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / MARKER).write_bytes(os.fsencode(self._objects.folder or ""))

    def _open(self, directory: Path) -> Snapshot:
        self._check_shards(Manifest.read(directory))
        return Snapshot.open(directory, self._shards)

    def _check_shards(self, manifest: Manifest) -> None:
        built = len(manifest.shards)
        if self._shard_count not in (None, built):
            raise SnapshotError(
                f"version {manifest.version} was built for a shard count of {built}, and this "
                f"node's cluster has {self._shard_count}: build with the same shards.yaml"
            )
