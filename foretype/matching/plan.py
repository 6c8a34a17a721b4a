"""The coordinator: what to ask which shards, and how their hits become one answer.

It does no I/O. It yields questions and is sent the hits, so the same code serves shards that are
mapped here and shards on other nodes.
"""

from collections.abc import Generator
from typing import NamedTuple

from foretype.engine.tiers import HIDDEN, PINNED
from foretype.matching.corrections import allowed_edits
from foretype.matching.layers import Layers
from foretype.matching.questions import SPELLED_RIGHT, WHOLE_PHRASE, Hit, Question
from foretype.text.folding import fold
from foretype.text.keys import read, typed_length
from foretype.text.routing import shard_of
from foretype.text.spelling import MAX_LENGTH, identity_all

TREND_ROWS = 3

Asks = list[tuple[int, Question]]
"""Each a shard's number and its question."""


class Ranking(NamedTuple):
    hits: list[Hit]
    typed: list[bytes]
    """The keys of the typed text. A hit under another key came by a synonym or a correction."""
    tried_typos: bool = False


Plan = Generator[Asks, list[list[Hit]], Ranking]
"""Is sent one list of hits for each ask. A shard that cannot be reached has none."""
Step = Generator[Asks, list[list[Hit]], list[Hit]]


def plan(question: Question, shards: int, layers: Layers, no_exact_match: bool) -> Plan:
    text, limit, editorial = question.text, question.limit, layers.editorial
    if not (typed := [letters for letters, _ in read(text)]):
        is_empty = len(text) <= MAX_LENGTH and not typed_length(text.strip())
        pins = _pins(editorial.empty if is_empty else [], b"")
        hits = yield from _as_published(pins, question, shards, layers)
        return Ranking(_distinct(hits)[:limit], typed)

    hits = [] if no_exact_match else (yield from _exact(question, typed, shards, layers))
    if tries_typos := len(hits) < min(layers.rules.typos_below, limit):
        hits = yield from _with_typos(hits, question, typed, shards, layers)
    if texts := editorial.pinned(typed[0].decode()):
        pinned = yield from _as_published(_pins(texts, typed[0]), question, shards, layers)
        hits = _distinct([*pinned, *hits])[:limit]
    return Ranking(hits, typed, tries_typos)


def _exact(question: Question, typed: list[bytes], shards: int, layers: Layers) -> Step:
    """Groups 1 to 3, for the text and its synonyms, in the snapshot and in the overlays."""
    readings = [(question, typed)]
    for rewrite in layers.editorial.rewrites(typed[0].decode()):
        readings.append((question._replace(text=rewrite), [key for key, _ in read(rewrite)]))
    answers = yield [(shard, each) for each, keys in readings for shard in _owners(keys, shards)]
    if added := layers.added:
        answers += [added.ask(each) for each, keys in readings if any(map(added.may_match, keys))]
    # A trend has no tags, so nothing says that a filter would let it pass.
    if (trending := layers.trending) and not question.filters:
        found = [
            trending.ask(each._replace(limit=TREND_ROWS))
            for each, keys in readings
            if any(map(trending.may_match, keys))
        ]
        if trends := _merged(found, typed, TREND_ROWS):
            answers.append((yield from _as_published(trends, question, shards, layers)))
    return _merged(answers, typed, question.limit)


def _with_typos(
    exact: list[Hit], question: Question, typed: list[bytes], shards: int, layers: Layers
) -> Step:
    hits = exact
    for edits in range(1, allowed_edits(typed_length(question.text), typed[0].decode()) + 1):
        if edits == 2:
            # Text that only a block or a filter keeps from matching is not two slips from the goal.
            [owner] = _owners(typed[:1], shards)
            if (yield [(owner, question._replace(edits=SPELLED_RIGHT))])[0]:
                break
        # The first letter may be the wrong one, so any shard may have the correction.
        mistyped = Question(question.text, edits, *question[2:])
        answers = yield [(shard, mistyped) for shard in range(shards)]
        if layers.added:
            answers.append(layers.added.ask(mistyped))
        if len(hits := _merged([hits, *answers], typed, question.limit)) > len(exact):
            break
    return hits


def _owners(keys: list[bytes], shards: int) -> list[int]:
    return [0] if shards == 1 else sorted({shard_of(key.decode(), shards) for key in keys})


def _merged(answers: list[list[Hit]], typed: list[bytes], limit: int) -> list[Hit]:
    answers = [hits for hits in answers if hits]
    if len(answers) < 2:
        return answers[0][:limit] if answers else []
    hits = [hit for hits in answers for hit in hits]
    return _distinct(sorted(hits, key=lambda hit: (hit[:3], hit.key not in typed, hit.key)))[:limit]


def _distinct(hits: list[Hit]) -> list[Hit]:
    """An overlay may spell a phrase of the snapshot in its own way."""
    first: dict[str, Hit] = {}
    for identity, hit in zip(identity_all([hit.text for hit in hits]), hits, strict=True):
        first.setdefault(identity, hit)
    return [*first.values()]


def _pins(texts: list[str], key: bytes) -> list[Hit]:
    return [Hit(PINNED, 0, text, key, None) for text in texts]


def _as_published(hits: list[Hit], question: Question, shards: int, layers: Layers) -> Step:
    """Gives each hit the spelling and details of the phrase it names, unless that is hidden.

    Text that no snapshot has is shown too, unless it names a removed product, but has no tags
    with which to pass a filter.
    """
    if not hits:
        return []
    questions = [Question(hit.text, WHOLE_PHRASE, *question[2:]) for hit in hits]
    answers = yield [(shard_of(fold(q.text), shards) if shards > 1 else 0, q) for q in questions]
    shown = []
    for hit, each, found in zip(hits, questions, answers, strict=True):
        if layers.added and (not found or found[0].tier == HIDDEN):
            found = layers.added.ask(each) or found
        if not found and not question.filters and hit.text not in layers.withdrawn:
            shown.append(hit)
        elif found and found[0].tier != HIDDEN:
            weight = min(hit.negative_weight, found[0].negative_weight)
            shown.append(Hit(hit.tier, weight, found[0].text, hit.key, found[0].details))
    return shown
