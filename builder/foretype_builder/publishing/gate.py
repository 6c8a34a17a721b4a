"""The checks before a version goes live: it is sound, and keeps what the live one has."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from foretype.errors import SnapshotError
from foretype.index import Index
from foretype.snapshot.manifest import Manifest
from foretype.snapshot.reader import Snapshot
from foretype.store import Store
from foretype.store.documents import BLOCKLIST, CHANGES, RULES, TRENDS
from foretype.store.state import State
from foretype.text.spelling import identity_all
from foretype_builder.logs.safeguards import Safeguards

SAMPLE_LOOKUPS = 50
SURELY_LONG_ENOUGH = 4
EXEMPT_BELOW_PHRASES = 1000
MOST_LOST = 0.5
POPULAR_ANSWERS = 100


def check_lookups(snapshot: Snapshot) -> None:
    """Raises unless each of the heaviest phrases, typed in full, finds itself or a full list."""
    index, top = Index(snapshot), snapshot.manifest.top
    for text, _ in snapshot.popular(SAMPLE_LOOKUPS):
        if sum(map(str.isalpha, text)) < SURELY_LONG_ENOUGH:
            continue
        found = index.suggest(text, top)
        if text not in found and len(found) < top:
            raise SnapshotError(
                f"version {index.version} failed a sample lookup: {text!r} gives {found}"
            )


def objections(store: Store, live: str | None, new: Snapshot) -> list[str]:
    """Returns what `new` loses of the live version, each with its figures.

    A live version that is too damaged to compare with gives none, so that it can be replaced.
    """
    found: list[str] = []
    with suppress(SnapshotError):
        if live and (manifest := store.manifest(live)).phrases >= EXEMPT_BELOW_PHRASES:
            found += _lost_sources(manifest, new.manifest)
            found += _lost_answers(store, store.snapshot(live), new)
    return found


def lost_safeguards(
    store: Store, state: State, new: Manifest, give_up: Collection[str]
) -> dict[str, str]:
    """Returns the options that the live version was screened with and `new` was not.

    If its manifest is damaged, the last good version counts, since that is what nodes serve.
    """
    for version in reversed(state.served):
        with suppress(SnapshotError):
            live = Safeguards.read(store.manifest(version))
            return live.missing_from(Safeguards.read(new), give_up)
    return {}


def _lost_sources(live: Manifest, new: Manifest) -> Iterator[str]:
    for source, before in live.sources.items():
        after = new.sources.get(source, 0)
        if before - after > MOST_LOST * before:
            yield f"source {source}: {before:,} phrases fell to {after:,}, {_loss(before, after)}"


def _lost_answers(store: Store, live: Snapshot, new: Snapshot) -> Iterator[str]:
    popular = [text for text, _ in live.popular(POPULAR_ANSWERS)]
    # A phrase that has since been blocked, or taken out of the catalogue, is no loss.
    documents = store.documents(without=[RULES, TRENDS])
    old_index, new_index = (Index(each, changes=documents.get(CHANGES)) for each in (live, new))
    hidden = documents[BLOCKLIST].hides_all(popular)
    answers = [
        text
        for text, blocked in zip(popular, hidden, strict=True)
        if not blocked and _suggests(old_index, text)
    ]
    before, after = len(answers), sum(_suggests(new_index, text) for text in answers)
    if before - after > MOST_LOST * before:
        yield f"the {before} most popular answers: {after} are left, {_loss(before, after)}"


def _suggests(index: Index, phrase: str) -> bool:
    wanted, *found = identity_all([phrase, *index.suggest(phrase, index.snapshot.manifest.top)])
    return wanted in found


def _loss(before: int, after: int) -> str:
    return f"a loss of {1 - after / before:.1%} where the limit is {MOST_LOST:.0%}"
