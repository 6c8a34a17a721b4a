"""Which corrections of a mistyped text count. Each is then looked up like typed text."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import Indel

from foretype.engine.calls import loops, room_for, scratch
from foretype.engine.cursors import Search
from foretype.snapshot.shard import Shard
from foretype.text.characters import alphabet_of, script_of
from foretype.text.keys import Key
from foretype.text.routing import shard_of

_numbers = re.compile(r"\d+").findall
_LARGE_ALPHABETS = {"CJK", "ETHIOPIC", "CANADIAN", "YI"}


def allowed_edits(typed_characters: int, letters: str) -> int:
    """Two edits square the work, which only a small alphabet can afford."""
    length = min(typed_characters, len(letters))
    if length < 9:
        return int(length >= 4)
    scripts = {*map(script_of, letters)} - {""}
    return 1 if len(scripts) > 1 or scripts & _LARGE_ALPHABETS else 2


def corrections(shard: Shard, key: Key, edits: int) -> Iterator[Key]:
    """Those that are routed to this shard, and that no shorter one covers."""
    typed = key[0].decode()
    numbers, covered = _numbers(typed), "\n"
    for correction in sorted(_near(shard, typed, edits)):
        if correction[-1].isdigit() and not typed[-1].isdigit():
            correction += " "  # or "15x" would find 150
        if not correction.startswith(covered) and _numbers(correction) == numbers:
            covered = correction
            if shard.of_shards == 1 or shard_of(correction, shard.of_shards) == shard.number:
                letters = correction.encode()
                yield letters, _carried_accents(key, letters) if key[1] else ()


def _carried_accents(typed: Key, correction: bytes) -> tuple[tuple[int, int], ...]:
    """The accents of the letters that no edit touched."""
    letters, accents = typed
    same = [block for block in Indel.opcodes(letters, correction) if block.tag == "equal"]
    return tuple(
        (end - block.src_start + block.dest_start, accent)
        for end, accent in accents
        for block in same
        if block.src_start < end <= block.src_end
    )


def _near(shard: Shard, typed: str, edits: int) -> set[str]:
    """What the edits make of the text, with letters of its own alphabets, if a key starts so."""
    alphabets = frozenset({" ", *map(alphabet_of, typed)} - {""})
    search = Search(shard.tables, shard.prefix_filter, shard.letters_of(alphabets))
    room = scratch.typos
    while (size := loops.correct(search, typed.encode(), edits, room)) > len(room.found):
        room = room._replace(found=room_for(2 * size))
    return {
        line[2:]
        for line in str(room.found[:size], "utf-8").split("\n")[:-1]
        if alphabet_of(line[0]) in alphabets and alphabet_of(line[1]) in alphabets
    }
