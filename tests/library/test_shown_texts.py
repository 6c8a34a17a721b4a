import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from foretype.snapshot import starts
from foretype.snapshot.shown_texts import shown_text, with_edits

LETTERS = st.sampled_from("aAbeé ,-ơầяЯかカ7\x7f@`") | st.characters(
    min_codepoint=32, codec="utf-8"
)
LINES = st.text(LETTERS, min_size=1, max_size=70)


def shortened(record):
    sizes = np.array([len(record)])
    edited = with_edits(memoryview(record), sizes.data)
    assert sizes.tolist() == [len(edited)]
    return edited


def by_the_docs(key, edits):
    """What docs/format.md says that edits mean."""
    text = b""
    while edits:
        kept, kind = divmod(edits[0] - 11, 8)
        text, key, edits = text + key[:kept], key[kept:], edits[1:]
        own, new = key.decode()[0] if kind > 1 else "", ""
        key = key.removeprefix(own.encode())
        if kind in (1, 2):
            new = edits.decode(errors="ignore")[0]
            edits = edits.removeprefix(new.encode())
        elif kind == 5:
            new, edits = chr(181 + edits[0]), edits[1:]
        elif kind > 3:
            new = "-" if kind == 4 else chr(ord(own) + (-32 if kind == 6 else 96))
        text += new.encode()
    return (text + key).decode()


@given(
    LINES, st.lists(st.tuples(st.integers(0, 70), st.integers(0, 2), st.text(LETTERS, max_size=2)))
)
@example("я" * 40, [(39, 1, "Я")])
@example("a" * 70, [(69, 1, "A")])
@example("かめら яя", [(0, 3, "カメラ"), (4, 1, "Я")])
def test_any_text_comes_back_from_any_key(key, changes):
    text = key
    for at, lost, added in changes:
        text = text[:at] + added + text[at + lost :]
    keys = f"{key}\nother\n".encode()
    written_out = keys + text.encode() + b"\t"

    record = shortened(written_out)

    if record != written_out:
        edits = record.removeprefix(keys)
        assert len(record) < len(written_out)
        assert min(edits) > ord("\n")
        assert by_the_docs(key.encode(), edits) == text
        assert shown_text(memoryview(record), 0, len(key.encode()), len(keys), len(record)) == text


@pytest.mark.parametrize(
    ("key", "text", "size"),
    [
        ("kuhl", "Kühl", 3),
        ("рис оранжис", "Рис-Оранжис", 3),
        ("fish lamb & vegetable", "Fish, Lamb & Vegetable", 5),
        ("おはいお", "オハイオ", 4),
    ],
)
def test_usual_texts_take_a_few_bytes(key, text, size):
    assert len(shortened(f"{key}\n{text}\t".encode())) == len(key.encode()) + 1 + size


@given(st.lists(st.integers(1, 40) | st.sampled_from([3000, 70_000]), max_size=200))
def test_starts_are_packed_however_long_the_records(sizes):
    whole = np.cumsum([0, *sizes], dtype=np.uint32)

    assert starts.of(starts.packed(whole), np.arange(len(whole))).tolist() == whole.tolist()
