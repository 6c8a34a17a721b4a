"""The balancer: how often it picks the right shard, and what it and a second hop cost."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from urllib.parse import quote

import click
import pyarrow as pa
import pyarrow.compute as pc

from bench import programs, visitors
from bench.builds import build_store
from bench.corpus import phrases_in
from bench.load import steady_load
from bench.programs import SERVER_CORE, Server, free_address, pinned, program
from bench.serving import shard_nodes, two_shards
from foretype.cluster import Cluster
from foretype.text.keys import query_keys
from foretype.text.routing import shard_of
from foretype_node.cluster.haproxy import configuration
from foretype_node.query import PATH

ROUTED_SHARDS = 8
PREFIXES_PER_SCRIPT = 3000
SCRIPTS = {
    "ASCII": "^[ -~]+$",
    "Vietnamese": "[ơư\u1ea0-\u1ef9]",
    "German, Spanish": "[äöüßñ]",
    "Japanese": r"[\p{Hiragana}\p{Katakana}]",
    "Chinese": r"^\p{Han}+$",
} | {
    name: rf"\p{{{name}}}"
    for name in ("Hangul", "Thai", "Cyrillic", "Greek", "Arabic", "Devanagari")
}
ROUTE = "    use_backend"
TELL_SHARD = "    http-request return status 200 hdr shard %[var(req.shard)]\n"


@click.command("balancer")
@click.argument("phrases", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rate", type=click.IntRange(1), default=2000, help="Requests a second.")
@click.option("--seconds", type=click.IntRange(1), default=10, help="The length of a load.")
@click.option("--work", type=click.Path(file_okay=False, path_type=Path), help="Keep the build.")
def command(phrases: Path, rate: int, seconds: int, work: Path | None) -> None:
    """Measure HAProxy's direct hits for each script, and latency through it, with no cache.

    HAProxy and the nodes of two shards share one core.
    """
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        store = (work or Path(scratch)) / phrases.stem
        build_store(store, "--phrases", phrases, "--shards", two_shards(Path(scratch)))
        table = phrases_in(store)
        cluster = stack.enter_context(shard_nodes(store, two_shards(Path(scratch))))
        with _haproxy(
            Cluster(cluster.shards[:1] * ROUTED_SHARDS), ROUTE, TELL_SHARD + ROUTE
        ) as told:
            for script, pattern in SCRIPTS.items():
                if len(some := table.filter(pc.match_substring_regex(table["text"], pattern))):
                    click.echo(f"{script:<18}{_direct_share(told, some):>7.1%} direct")

        requests = visitors.requests(visitors.prefixes(visitors.wanted(table)))
        for title, hashing in ("Direct", "crc32,"), ("All forwarded", "crc32,add(1),"):
            with _haproxy(cluster, "crc32,", hashing) as balancer:
                steady_load(balancer.address, requests, 1, rate)
                click.echo(f"{title:<18}{steady_load(balancer.address, requests, seconds, rate)}")


@contextmanager
def _haproxy(cluster: Cluster, old: str, new: str) -> Iterator[Server]:
    """With one change to the configuration that users get."""
    address = free_address()
    with NamedTemporaryFile("w") as file:
        file.write(configuration(cluster, address).replace(old, new))
        file.flush()
        command = pinned(SERVER_CORE, program("haproxy"), "-f", file.name)
        with programs.running(command, address) as server:
            yield server


def _direct_share(balancer: Server, phrases: pa.Table) -> float:
    texts = visitors.prefixes(visitors.wanted(phrases))[:PREFIXES_PER_SCRIPT]
    direct = 0
    for text in texts:
        response, _ = balancer.get(f"{PATH}?q={quote(text, safe='')}")
        needed = {shard_of(key.text, ROUTED_SHARDS) for key in query_keys(text)}
        direct += needed <= {int(response.headers["shard"])}
    return direct / len(texts)
