"""The store's versions, what another one would change, and the nodes' state."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from starlette.responses import Response

from foretype.errors import SnapshotError
from foretype.index import Index
from foretype.snapshot.manifest import Manifest
from foretype.store.documents import BLOCKLIST, RULES, TRENDS
from foretype_builder.publishing.diff import Difference, compare
from foretype_builder.publishing.gate import EXEMPT_BELOW_PHRASES, lost_safeguards, objections
from foretype_builder.publishing.publish import require_version
from foretype_builder.status.nodes import COLUMNS, NodeStatus, read_status
from foretype_console.pages.search import SOURCES
from foretype_console.store_view import Contents
from foretype_console.visit import Console, Visit, route

PATH = "/versions"
NODE_SECONDS = 5
"""An answer of the nodes is shown for this long, which is more than one that hangs takes."""


class Review(NamedTuple):
    difference: Difference
    objections: list[str]
    """The gate's, which an editor may overrule."""
    lost_safeguards: list[str]
    """These only the command line can give up."""


def listing(visit: Visit) -> Response:
    console, state = visit.console, visit.contents.state
    manifests: dict[str, Manifest | None] = dict.fromkeys(sorted(state.versions, reverse=True))
    for version in manifests:
        with suppress(SnapshotError):
            manifests[version] = console.store.manifest(version)
    basis = state.live, time.time() // NODE_SECONDS
    nodes, is_pending = console.latest("nodes").get(basis, lambda: _ask(console.settings.nodes))
    return visit.render(
        "versions",
        state=state,
        manifests=manifests,
        nodes=nodes,
        pending=is_pending,
        columns=COLUMNS,
    )


def review(visit: Visit) -> Response:
    console, contents, version = visit.console, visit.contents, visit["version"]
    store, state = console.store, contents.state
    require_version(store, state, version)
    live = store.live()
    old = state.previous if version == live and state.previous else live
    basis = live, *map(state.documents.get, (BLOCKLIST, RULES))
    found, is_pending = console.latest("review", old, version).get(
        basis, lambda: _review(console, contents, old, version)
    )
    return visit.render(
        "review",
        state=state,
        old=store.manifest(old),
        new=store.manifest(version),
        is_exempt=store.manifest(live).phrases < EXEMPT_BELOW_PHRASES,
        sources=SOURCES,
        review=None if is_pending else found,
    )


def publish(visit: Visit) -> Response:
    visit.editor.publish(visit["version"], force=bool(visit["force"]))
    return visit.done(PATH, f"Version {visit['version']} is live.")


def roll_back(visit: Visit) -> Response:
    _, live = visit.editor.roll_back(visit["version"] or None)
    return visit.done(PATH, f"Version {live} is live again.")


def resume(visit: Visit) -> Response:
    visit.editor.resume()
    return visit.done(PATH, "New builds go live again.")


def _ask(nodes: Sequence[str]) -> list[NodeStatus]:
    with ThreadPoolExecutor(32) as pool:
        return [*pool.map(read_status, nodes)]


def _review(console: Console, contents: Contents, old: str, new: str) -> Review:
    # Trends expire, and could mask a loss.
    documents = {**contents.documents, TRENDS: None}
    opened = (console.view.index(contents, version) for version in (old, new))
    before, after = (Index(index.snapshot, **documents, previous=index) for index in opened)
    return Review(
        compare(before, after),
        objections(console.store, contents.state.live, after.snapshot),
        [*lost_safeguards(console.store, contents.state, after.snapshot.manifest, ()).values()],
    )


ROUTES = [
    route("GET", PATH, listing),
    route("GET", f"{PATH}/review", review),
    route("POST", f"{PATH}/publish", publish),
    route("POST", f"{PATH}/rollback", roll_back),
    route("POST", f"{PATH}/resume", resume),
]
