"""Foretype, and nginx as the ceiling, put through the same steps as the peers."""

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

    def version(self) -> str:
        return version("foretype")

    def build(self, *, again: bool = False) -> Build:
        return self.source.build(again=again)

    def measure(self) -> Figures:
        with (
            scratch_copy(self.source.store) as store,
            programs.node(store.path, ALLOW_ORIGIN) as node,
        ):
            warm(node.address, protocols.box(self.corpus.prefixes))
            return self.as_the_box(node.address)

    def as_the_box(self, address: Address) -> Figures:
        """With highlights and a browser's headers, which the other engines are spared."""
        return self.over_http(
            address,
            lambda text: protocols.box([text])[0],
            lambda reply: [row["text"] for row in reply["suggestions"]],
        )


class UncachedForetype(Foretype):
    name = "Foretype, no cache"

    def measure(self) -> Figures:
        with (
            scratch_copy(self.source.store) as store,
            programs.node(store.path, ALLOW_ORIGIN, NO_CACHE) as node,
        ):
            served = self.as_the_box(node.address)
        return served | self.in_process(Index.open(self.source.store).suggest)


class Nginx(Peer):
    name = "nginx, fixed reply"

    def version(self) -> str:
        return version_of("nginx", "-v")

    def measure(self) -> Figures:
        with programs.nginx() as server:
            return self.loads(server.address, protocols.box(self.corpus.prefixes))
