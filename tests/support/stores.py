"""Putting versions and blocked terms into a store, in-process and fast."""

import msgpack

from foretype.store import open_store
from foretype.store.documents import RULES, pack_overlay
from foretype_builder.publishing import new_version
from foretype_builder.publishing.blocking import Line, change_blocklist
from tests.support.snapshots import write_snapshot


def publish(location, phrases, shards=1, **settings):
    """Publishes [(text, weight)] and returns the version. `settings` go to `new_version`."""
    with new_version(open_store(location), **settings) as draft:
        write_snapshot(draft.directory, phrases, shards=shards, version=draft.version)
    return draft.version


def block(location, *terms):
    change_blocklist(open_store(location), add=map(Line, terms))


def rules_text(store):
    return (store.document(RULES) or b"").decode()


def changes_document(added=None, removed_ids=(), removed_texts=()):
    """Catalogue changes as nodes read them, with nothing for a build to retire."""
    overlay = {"added": added, "removed_ids": removed_ids, "removed_texts": removed_texts}
    return pack_overlay(**overlay, worker=msgpack.packb({}))
