"""A build on one machine, from start to end: read, score, assemble, compile, publish."""

import time
from collections.abc import Callable, Collection

from foretype.store import Store, open_store
from foretype_builder.assembly import assemble
from foretype_builder.compiler import compile_snapshot
from foretype_builder.exclusions import Exclusions
from foretype_builder.logs.safeguards import check_safeguards
from foretype_builder.logs.scoring import score_logs
from foretype_builder.publishing import NotServedError, new_version
from foretype_builder.reading.columns import Chooser
from foretype_builder.reading.loader import Input
from foretype_builder.reading.roles import QUERIES
from foretype_builder.reading.sources import find_sources
from foretype_builder.report import check_report, write_report
from foretype_builder.settings import Location, Settings
from foretype_builder.summary import Account, Summary
from foretype_builder.workspace import BATCH_ROWS, open_workspace


def build(
    settings: Settings,
    store: Location,
    *,
    shards: int | None = None,
    force: bool = False,
    publish: bool = True,
    give_up: Collection[str] = (),
    progress: Callable[[str], None] = lambda step: None,
) -> Summary:
    """Writes a new version to the store. Without `shards`, it has as many as the live one.

    `give_up` names the SAFEGUARDS of the live version that this one may lack.
    Large inputs are worked on in spawned processes, so a script that calls this needs the usual
    `if __name__ == "__main__"` guard.
    """
    started = time.monotonic()
    target, account = open_store(store), Account()
    account.starts_store = None if target.state().documents else target.location
    sources = find_sources(settings, target)
    check_safeguards(target.live_manifest(), settings, give_up)
    check_report(settings.report, sources)
    refusal = None
    with open_workspace(settings, progress) as work:
        chooser = Chooser(settings)
        inputs = [Input(source, chooser, work.scratch, account) for source in sources]
        chooser.check_all_matched()
        shards = shards or live_shards(target)
        try:
            with new_version(target, force=force, publish=publish, give_up=give_up) as draft:
                score_logs(work, [each for each in inputs if each.source.kind == QUERIES])
                ranked = assemble(work, inputs, Exclusions.of(target, draft.blocklist), account)
                write_report(settings.report, account.outcomes)
                manifest = compile_snapshot(
                    ranked.phrases,
                    draft.directory,
                    version=draft.version,
                    shards=shards,
                    top=settings.top,
                    notes=account.notes(settings),
                    products=ranked.products,
                    languages=settings.languages,
                    whole=ranked.whole,
                    fields=account.for_nodes,
                    pool=work.pool if max(account.phrases, account.products) > BATCH_ROWS else None,
                    progress=progress,
                )
                progress("Checking and storing")
        except NotServedError as error:
            refusal = error
    return Summary(manifest, account, time.monotonic() - started, refusal)


def live_shards(store: Store) -> int:
    """Nodes refuse a version built for another count, so a forgotten option must not change it."""
    live = store.live_manifest()
    return len(live.shards) if live else 1
