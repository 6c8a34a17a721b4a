"""Texts that are made to hold a worker for as long as they can."""

import random
from collections import Counter
from collections.abc import Sequence
from time import thread_time

from bench import visitors
from foretype.index import Index
from foretype.text.spelling import MAX_LENGTH

EACH = 40
TRIES = 3


def hard_texts(wanted: Sequence[str]) -> list[str]:
    """Common words that never occur together, long typos, and letters that fold to many."""
    chance = random.Random(visitors.SEED)
    counts = Counter(word for text in wanted[:20_000] for word in text.lower().split())
    common = [word for word, _ in counts.most_common(visitors.COMMON_WORDS)]
    longest = sorted({*wanted}, key=lambda text: (-len(text), text))[:EACH]
    texts = [
        *(f"{word} " * 79 + " ".join(common[:5]) for word in common[:5]),
        *(" ".join(chance.choices(common, k=n)) for n in (2, 3, 4, 6, 12, 60) for _ in range(EACH)),
        *(" ".join(chance.choices("acdehnstv", k=n)) for n in (2, 4, 9, 128) for _ in range(5)),
        *visitors.mistyped(longest, slips=2),
        *visitors.mistyped(wanted[: 5 * EACH], slips=2),
        *(f"{text[:-9]}zq {text[-9:]}" for text in longest),
        *(" ".join(reversed(text.split())) for text in longest),
        *visitors.nonsense(wanted[:EACH]),
        *(letter * MAX_LENGTH for letter in "aﷺ東ầ한"),
    ]
    return [text[-MAX_LENGTH:] for text in texts]


def costliest(index: Index, wanted: Sequence[str]) -> tuple[float, str]:
    """The slowest call with detail, as seconds and text. Each is the best of a few tries."""

    def seconds(text: str, filters: Sequence[str]) -> float:
        for shard in index.snapshot.shards.values():
            shard.segment.bitmaps.clear()  # or a second try would have less to do
        started = thread_time()
        index.explain(text, filters=filters)
        return thread_time() - started

    return max(
        (min(seconds(text, filters) for _ in range(TRIES)), text)
        for text in hard_texts(wanted)
        for filters in ((), ("category:c30",))
    )
