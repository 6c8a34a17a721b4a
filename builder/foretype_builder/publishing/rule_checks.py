"""Valid rules that will not do what their editor expects, under the live version and blocklist."""

from collections.abc import Iterator

from foretype.blocklist import Blocklist
from foretype.index import Index
from foretype.rules import Rules
from foretype.snapshot.reader import Snapshot
from foretype.snapshot.shard import KIND
from foretype.text.keys import query_keys

CORRECTIONS = "typo", "layout", "partial"
"""The ways of matching that mean that the text as typed found nothing."""


def rule_warnings(rules: Rules, snapshot: Snapshot, blocklist: Blocklist) -> Iterator[str]:
    """Yields each warning. None refuses the rules, as tomorrow's build may have the phrase."""
    index, parts = Index(snapshot), [*rules.parts()]
    shown = [
        text for part in parts for texts in (part.empty, *part.pins.values()) for text in texts
    ]
    redirected = [text for part in parts for text in part.redirects]
    named = [*dict.fromkeys([*shown, *redirected, *(t for part in parts for t in part.factors)])]
    for text, is_blocked in zip(named, blocklist.hides_all(named), strict=True):
        if is_blocked:
            yield f'"{text}" is blocked, and the blocklist wins'
        elif text not in redirected and index.weight_of(text) is None:
            effect = "it shows as written" if text in shown else "its rule does nothing yet"
            yield f'"{text}" is not in the live version: {effect}'
    for tag in dict.fromkeys(tag for part in parts for tag in part.tag_factors):
        if (name := tag.partition(":")[0]) not in (*index.tags, KIND):
            yield f'"{tag}" boosts nothing: the live version was built without --tag {name}'
        elif not any(shard.tagged(tag).any() for shard in snapshot.shards.values()):
            yield f'nothing in the live version has the tag "{tag}"'
    for prefix in dict.fromkeys(prefix for part in parts for prefix in part.pins):
        if not query_keys(prefix):
            yield f'"{prefix}" is too short to get suggestions: its pins show only further on'
    synonyms = (text for part in parts for texts in part.synonyms.values() for text in texts)
    for text in dict.fromkeys(synonyms):
        found = index.explain(text, 1)
        if not found or found[0].match in CORRECTIONS:
            yield f'the synonym "{text}" finds nothing in the live version'
