"""How the worker runs, apart from what a build takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from foretype.errors import ForetypeError
from foretype.store import Store, open_store
from foretype.store.store import Location


@dataclass(frozen=True)
class Options:
    trend_clients: int = 10
    trend_seconds: int = 600
    shards: int | None = None
    retention_days: int | None = None
    kafka: Mapping[str, str] = field(default_factory=dict)
    """librdkafka's settings."""
    search_topic: str | None = None
    product_topic: str | None = None
    rebuild_every: float | None = None
    rebuild_command: Sequence[str] = ()


def history_for(store: Store, given: Location | None) -> Location:
    """Returns where a store's history is, and refuses a place that overlaps the store.

    By default it is beside a store in a folder, and in the user's data folder for one on S3.
    """
    if given is None:
        if folder := store.objects.folder:
            return f"{folder.resolve()}-history"
        bucket_and_prefix = store.location.removeprefix("s3://")
        return platformdirs.user_data_path("foretype") / "history" / bucket_and_prefix
    inner, outer = sorted(map(_place, (store, open_store(given))), key=lambda p: -len(p.parts))
    if inner.is_relative_to(outer):
        raise ForetypeError(
            f"--history {given} overlaps the store {store.location}. Nodes read the store, and "
            "must not get what people typed: give the history a place of its own"
        )
    return given


def _place(store: Store) -> Path:
    return store.objects.folder.resolve() if store.objects.folder else Path(store.location)
