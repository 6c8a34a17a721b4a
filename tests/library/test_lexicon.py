"""A table of the lexicon answers as a plain list of its rows would."""

import random

import pyarrow as pa
import pytest

from foretype.snapshot.lexicon import MOST_FORMS, Table
from foretype_builder.compiler.front_coding import ROWS, write_table


def table_of(rows, is_ranked, folder):
    write_table(folder / "table", pa.table(pa.array(rows, pa.struct(ROWS))), is_ranked)
    return Table((folder / "table").read_bytes())


def random_rows(chance, count):
    rows = []
    for _ in range(count):
        # Some share more than a count can say, and more than a block's head holds.
        lead = chance.choice(["", "", "aaaaaaaa", "я" * 17])
        typed = lead + "".join(chance.choices("abяю中", k=chance.randint(1, 4)))
        cut = chance.randint(1, len(typed))
        other = "".join(chance.choices("abяю中", k=3))
        split = f"{typed[:cut]} {typed[cut:]}".strip()
        stored = chance.choice([typed[:cut], typed[:cut] + other, split, f"{typed} {other}", other])
        rows.append((typed, stored, chance.randint(0, len(typed) + 1)))
    return rows


@pytest.mark.parametrize("is_ranked", [False, True])
@pytest.mark.parametrize("count", [0, 1, 16, 17, 4000])
def test_a_table_finds_what_a_scan_does(count, is_ranked, tmp_path):
    chance = random.Random(count)
    rows = random_rows(chance, count)
    table = table_of(rows, is_ranked, tmp_path)
    least = {}
    for typed, stored, fewest in rows:
        least.setdefault((typed, stored), min(fewest, len(typed)))

    asked = [typed for typed, _, _ in rows[:100] + random_rows(chance, 50)]
    for text in {*asked, *(text[: chance.randint(1, len(text))] for text in asked), " ", "😀"}:
        whole = [stored for typed, stored in least if typed == text]
        assert table.whole(text.encode()) == whole[:MOST_FORMS], text
        if is_ranked:
            begun = [row[1] for row in least if row[0].startswith(text) and least[row] <= len(text)]
            assert table.begun(text.encode()) == [*dict.fromkeys(begun[:MOST_FORMS])], text


def test_the_rows_are_as_the_format_says(tmp_path):
    rows = [("reels", "reel", 0), ("redsocks", "redsock", 0), ("redsock", "red sock", 0)]
    table_of(rows, False, tmp_path)
    assert (tmp_path / "table").read_bytes()[20:] == b"\0redsock\3 \7s\7\2els\4\0"
