"""The loops as Python and as machine code."""

import os
import random
import subprocess
import sys

import pytest

from foretype import Index
from foretype.engine import calls
from foretype.engine.native.types import Reference, argument_types
from foretype.rules import Rules
from tests.library.test_against_brute_force import WORDS, shop, typing
from tests.support.snapshots import index_of, snapshot_of

LOAD = (
    "import logging; logging.basicConfig(level='INFO');"
    "from foretype.engine.calls import *; compile_loops(); print(type(loops.match).__name__)"
)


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


def load(**variables):
    environment = os.environ | variables
    command = sys.executable, "-c", LOAD
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_a_later_process_does_not_compile():
    done = load()
    assert (done.stdout, done.stderr) == ("builtin_function_or_method\n", "")


def test_with_nowhere_to_keep_the_code_it_is_compiled_all_the_same(tmp_path):
    (tmp_path / "file").touch()
    done = load(
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
        NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"),
    )
    assert done.stdout == "builtin_function_or_method\n"
    assert "set NUMBA_CACHE_DIR" in done.stderr


def test_numba_can_be_turned_off():
    assert load(NUMBA_DISABLE_JIT="1").stdout == "function\n"
