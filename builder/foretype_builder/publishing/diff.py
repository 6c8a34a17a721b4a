"""What visitors would see change between two versions, where they type the most."""

from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher

from foretype.errors import ForetypeError, SnapshotError
from foretype.index import Index
from foretype.store import Store

POPULAR_PHRASES = 1000
LONGEST_PREFIX = 12


@dataclass(frozen=True)
class ChangedList:
    prefix: str
    before: list[str]
    after: list[str]

    @property
    def gone(self) -> list[str]:
        return [text for text in self.before if text not in self.after]

    @property
    def new(self) -> list[str]:
        return [text for text in self.after if text not in self.before]

    @property
    def moved(self) -> list[str]:
        """The rows that passed others or were passed, and not those that only closed a gap."""
        runs = SequenceMatcher(None, self.before, self.after).get_matching_blocks()
        stayed = {text for _, start, size in runs for text in self.after[start : start + size]}
        return [text for text in self.after if text in self.before and text not in stayed]


@dataclass(frozen=True)
class Difference:
    prefixes: int
    """How many were compared."""
    changed: list[ChangedList]
    """The most typed first."""

    def highlights(self, limit: int) -> list[ChangedList]:
        """Chooses examples. Those that gain or lose a phrase come first, and none repeats."""
        chosen: list[ChangedList] = []
        shown: set[str] = set()
        for change in sorted(self.changed, key=lambda change: not (change.gone or change.new)):
            phrases = {*change.gone, *change.new} or {*change.after}
            if len(chosen) < limit and not phrases <= shown:
                chosen.append(change)
                shown |= phrases
        return chosen


def compare(
    old: Index, new: Index, prefixes: list[str] | None = None, market: str = ""
) -> Difference:
    """Finds the prefixes whose lists differ. By default, those of the heaviest phrases."""
    prefixes = prefixes or _most_typed(old, new)
    lists = [
        ChangedList(prefix, old.suggest(prefix, market=market), new.suggest(prefix, market=market))
        for prefix in prefixes
    ]
    answered = [found for found in lists if found.before or found.after]
    return Difference(len(answered), [found for found in lists if found.before != found.after])


def usual_pair(store: Store) -> tuple[str, str]:
    """The live version and a newer one that is not served, or else the one before and the live."""
    state, live = store.existing_state(), store.live()
    newest = max(state.versions, key=lambda version: _built_at(store, version))
    if newest in state.shelved:
        return live, newest
    if state.previous is None:
        raise ForetypeError(f"{live} is the only version that has been served: name another")
    return state.previous, live


def _built_at(store: Store, version: str) -> float:
    """When a version was built. A damaged one counts as the oldest, and so holds up no others."""
    try:
        return store.manifest(version).created
    except SnapshotError:
        return 0


def _most_typed(*indexes: Index) -> list[str]:
    shares: Counter[str] = Counter()
    for index in indexes:
        # By rank, since two builds need not weigh on one scale.
        for rank, (text, _) in enumerate(index.snapshot.popular(POPULAR_PHRASES), start=1):
            for length in range(1, min(len(text), LONGEST_PREFIX) + 1):
                shares[text[:length].lower()] += POPULAR_PHRASES // rank
    return [prefix for prefix, _ in shares.most_common() if not prefix.endswith(" ")]
