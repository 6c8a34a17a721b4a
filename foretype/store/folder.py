"""A store's bytes in a folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from foretype.store.files import copy, locked, replacing
from foretype.store.objects import ConflictError, Entry, MissingError, StoreError, Tagged

LOCK = ".lock"
PLANNED_MOUNTS, MOUNTS = Path("/etc/fstab"), Path("/proc/self/mounts")


def missing_mount(folder: Path) -> Path | None:
    """The mount point above the folder, if this machine should have a volume there and has none."""
    folder = folder.resolve()
    with suppress(OSError):  # not Linux
        missing = _mount_points(PLANNED_MOUNTS) - _mount_points(MOUNTS)
        return next((each for each in (folder, *folder.parents)[:-1] if each in missing), None)
    return None


def _mount_points(table: Path) -> set[Path]:
    lines = table.read_text(errors="replace").splitlines()
    rows = (line.partition("#")[0].split() for line in lines)
    return {Path(row[1].replace(r"\040", " ")) for row in rows if len(row) > 1}


class FolderObjects:
    poll_seconds = 0.3  # a poll takes a millisecond of the core that serves, which p99 shows

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self.location = str(root)
        self.identity = str(self._root)
        self.folder: Path | None = self._root

    def read(self, key: str, known: Tagged | None = None) -> Tagged:
        with self._reading(key) as path:
            data = path.read_bytes()
        return Tagged(data, xxhash.xxh3_128_hexdigest(data))

    def write(self, key: str, data: bytes) -> None:
        with self._writing(key) as partial:
            partial.write_bytes(data)

    def swap(self, key: str, data: bytes, etag: str | None) -> None:
        with locked(self._root / LOCK):
            try:
                current = self.read(key).etag
            except MissingError:
                current = None
            if current != etag:
                raise ConflictError(f"{self._root / key} was changed by another writer")
            self.write(key, data)

    def upload(self, key: str, source: Path) -> None:
        with self._writing(key) as partial:
            copy(source, partial)

    def download(self, key: str, target: Path) -> None:
        with self._reading(key) as path:
            path.open("rb").close()
        # Outside `_reading`, so that a full disk at the target is not blamed on the store.
        copy(path, target)

    def entries(self, prefix: str) -> list[Entry]:
        found = []
        with suppress(FileNotFoundError):  # another writer may be pruning
            for path in (self._root / prefix).rglob("*"):
                with suppress(FileNotFoundError):
                    if path.is_file():
                        stat = path.stat()
                        key = path.relative_to(self._root).as_posix()
                        found.append(Entry(key, stat.st_size, stat.st_mtime))
        return found

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self._root / key).unlink(missing_ok=True)
            # Top-level folders stay, since another writer may be about to use them.
            with suppress(OSError):
                for parent in Path(key).parents[:-2]:
                    (self._root / parent).rmdir()

    def now(self) -> float:
        lock = self._root / LOCK
        try:
            lock.touch()  # on a network mount, the server sets the time
            return lock.stat().st_mtime
        except OSError as error:
            raise StoreError(f"cannot write {lock}: {error.strerror}") from error

    @contextmanager
    def _reading(self, key: str) -> Iterator[Path]:
        path = self._root / key
        try:
            yield path
        except FileNotFoundError:
            raise MissingError(f"{path} is missing") from None
        except OSError as error:
            raise StoreError(f"cannot read {path}: {error.strerror}") from error

    @contextmanager
    def _writing(self, key: str) -> Iterator[Path]:
        try:
            with replacing(self._root / key) as partial:
                yield partial
        except OSError as error:
            raise StoreError(f"cannot write {self._root / key}: {error.strerror}") from error
