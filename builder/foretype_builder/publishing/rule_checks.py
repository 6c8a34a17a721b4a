"""Valid rules that will not do what their editor expects, under the live version and blocklist."""

from collections.abc import Iterator

from foretype.blocklist import Blocklist
from foretype.index import Index
from foretype.rules import Rules
from foretype.snapshot.reader import Snapshot
from foretype.text.keys import query_keys


def doubts(rules: Rules, snapshot: Snapshot, blocklist: Blocklist) -> Iterator[str]:
    """None is a reason to refuse the rules: tomorrow's build may have the phrase."""
    index = Index(snapshot)
    shown = [*rules.empty, *(text for texts in rules.pins.values() for text in texts)]
    named = [*dict.fromkeys([*shown, *rules.factors])]
    for text, is_blocked in zip(named, blocklist.hides_all(named), strict=True):
        if is_blocked:
            yield f'"{text}" is blocked, and the blocklist wins'
        elif index.weight_of(text) is None:
            effect = "it shows as written" if text in shown else "its rule does nothing yet"
            yield f'"{text}" is not in the live version: {effect}'
    for prefix in rules.pins:
        if not query_keys(prefix):
            yield f'"{prefix}" is too short to get suggestions: its pins show only further on'
    for text in dict.fromkeys(text for texts in rules.synonyms.values() for text in texts):
        found = index.explain(text, 1)
        if not found or found[0].match == "typo":
            yield f'the synonym "{text}" finds nothing in the live version'
