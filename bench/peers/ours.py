"""Foretype, and nginx as the ceiling, put through the same steps as the peers."""

from collections.abc import Sequence
from importlib.metadata import version

from bench import programs, protocols
from bench.builds import Build
from bench.load import warm
from bench.peers.peer import Peer, version_of
from bench.programs import ALLOW_ORIGIN, NO_CACHE
from bench.results import Figures
from bench.stores import scratch_copy
from foretype.cluster import Address
from foretype.index import Index


class Foretype(Peer):
    name = "Foretype"
    corrects = filters = True
    options: tuple[str, ...] = ()

    def version(self) -> str:
        return version("foretype")

    def build(self, *, again: bool = False) -> Build:
        return self.corpus.build(again=again)

    def measure(self) -> Figures:
        with (
            scratch_copy(self.corpus.store) as store,
            programs.node(store.path, ALLOW_ORIGIN, *self.options) as node,
        ):
            return self.over_http(
                node.address, _request, lambda reply: [row["text"] for row in reply["suggestions"]]
            )

    def warm_up(self, address: Address, requests: Sequence[bytes]) -> None:
        warm(address, requests[:1000] if NO_CACHE in self.options else requests)


class UncachedForetype(Foretype):
    name = "Foretype, no cache"
    options = (NO_CACHE,)

    def measure(self) -> Figures:
        return super().measure() | self.in_process(Index.open(self.corpus.store).suggest)


def _request(text: str, category: str | None) -> bytes:
    """The box's call, with highlights and a browser's headers, which the peers are spared."""
    filters = (f"category:{category}",) if category else ()
    return protocols.box([text], protocols.Asked(filters=filters))[0]


class Nginx(Peer):
    name = "nginx, fixed reply"

    def version(self) -> str:
        return version_of("nginx", "-v")

    def measure(self) -> Figures:
        with programs.nginx() as server:
            return self.loads(server.address, protocols.box(self.corpus.prefixes))
