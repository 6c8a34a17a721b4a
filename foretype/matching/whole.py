"""Finds a phrase by all of its text, as pins, boosts and catalogue changes name it."""

from foretype.snapshot.shard import Shard
from foretype.text.keys import spellings_of_all, to_key
from foretype.text.spelling import identity_all


def whole_phrase(shard: Shard, text: str) -> int | None:
    """The phrase that is spelled so, in any case and spacing."""
    [[spelling, *_]] = spellings_of_all([text])
    phrases = with_whole_key(shard, to_key(spelling)[0])
    wanted, *identities = identity_all([text, *shard.texts(phrases)])
    return phrases[identities.index(wanted)] if wanted in identities else None


def with_whole_key(shard: Shard, letters: bytes) -> list[int]:
    entries = shard.starting_with(letters + b"\n")
    phrases: list[int] = shard.phrases_of(entries[entries >> shard.later_shift == 0]).tolist()
    return phrases
