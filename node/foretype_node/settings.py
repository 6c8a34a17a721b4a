"""What an operator can choose about a node."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from foretype.cluster import Cluster
from foretype.errors import ForetypeError
from foretype.store import open_store
from foretype_node.compat import PROTOCOLS
from foretype_node.cors import check_origin
from foretype_node.widget.description import check_urls


@dataclass(frozen=True)
class Example:
    way: str
    """The way of matching that it shows."""
    text: str
    language: str = ""
    """Its language tag, if that is known."""


@dataclass(frozen=True)
class Demo:
    """What `foretype demo` tells the node that serves its page."""

    examples: list[Example]
    is_sample: bool
    """Whether the data is the made-up shop's."""
    live_port: int
    token: str = field(repr=False)
    console_url: str = ""


@dataclass(frozen=True)
class Settings:
    store: str | os.PathLike[str]
    cache_mb: float = 40
    cache_dir: Path | None = None
    max_age: int = 5
    allow_origin: Sequence[str] = ()
    search_url: str | None = None
    public_url: str | None = None
    compat: Sequence[str] = ()
    demo: Demo | None = None

    # The rest is for `foretype serve`. A mounted app leaves these matters to its host.
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    cluster: Cluster | None = None
    shard: int | None = None
    shard_timeout: float = 0.25
    client_timeout: float = 5
    idle_timeout: float = 75  # longer than a proxy's usual 60 s, so that the proxy closes first
    drain_seconds: int = 2
    log_format: str = "text"
    log_requests: bool = False

    def __post_init__(self) -> None:
        open_store(self.store)  # reads nothing, but refuses what is no location
        for origin in self.allow_origin:
            check_origin(origin)
        check_urls(self.search_url, self.public_url)
        if unknown := [name for name in self.compat if name not in PROTOCOLS]:
            raise ForetypeError(f"--compat is {' or '.join(PROTOCOLS)}; found {unknown[0]!r}")
        if self.shard is None:
            return
        if self.cluster is None:
            raise ForetypeError("--shard needs --shards, the file that lists the other nodes")
        if not 0 <= self.shard < len(self.cluster.shards):
            last = len(self.cluster.shards) - 1
            raise ForetypeError(f"there is no shard {self.shard}: --shards lists 0 to {last}")
