"""The loops as Python and as machine code."""

import random

import pytest

from foretype import Index
from foretype.engine import calls
from foretype.engine.native.types import Reference, argument_types
from foretype.rules import Rules
from tests.library.test_against_brute_force import WORDS, shop, typing
from tests.support.snapshots import index_of, snapshot_of


def answers(index, texts):
    return [(index.suggest(text), index.explain(text, 5, ["-size:s"])) for text in texts]


def assert_is_of(kind, value):
    if isinstance(kind, Reference):
        for field_kind, field in zip(kind.fields, value, strict=True):
            assert_is_of(field_kind, field)
    elif hasattr(kind, "dtype"):
        view = memoryview(value)
        letters = {"u": "BILQ", "i": "lq", "f": "d"}[kind.dtype.name[0]]
        assert not view or (view.format in letters and 8 * view.itemsize == kind.dtype.bitwidth)
    else:
        assert type(value) is int


def test_python_gives_the_same_answers_and_gets_the_types_that_are_compiled_for(monkeypatch):
    chance = random.Random(7)
    phrases = shop(chance, WORDS, 1500)
    rules = Rules(factors={text: 3.0 for text, *_ in phrases[:20]})
    index = Index(snapshot_of(phrases), rules=rules)
    texts = [typing(chance, WORDS) for _ in range(60)] + ["intrenationaly", "тhun dầu"]
    compiled, called = answers(index, texts), set()

    def checked(loop):
        kinds = argument_types(loop)

        def call(*arguments):
            called.add(loop.__name__)
            for kind, argument in zip(kinds, arguments, strict=True):
                assert_is_of(kind, argument)
            return loop(*arguments)

        return call

    for name, loop in calls.LOOPS.items():
        assert getattr(calls.loops, name) is not loop
        monkeypatch.setattr(calls.loops, name, checked(loop))
    assert answers(index, texts) == compiled
    assert called == {*calls.LOOPS}


def test_machine_code_checks_its_indexes():
    shard = snapshot_of([("red socks", 1)]).shards[0]
    with pytest.raises(IndexError):
        calls.loops.span_of(shard.tables._replace(records=shard.tables.records[:2]), b"socks")


def test_more_corrections_than_there_is_room_for(monkeypatch):
    index = index_of([(f"sock{letter}s", 1) for letter in "abcdefgh"])
    room = calls.scratch.typos._replace(found=calls.room_for(16))
    monkeypatch.setattr(calls.scratch, "typos", room)
    assert len(index.suggest("sockxs")) == 8
