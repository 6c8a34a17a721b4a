"""The same source, as machine code and as Python."""

import ast
import pickle
import random
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import foretype
from foretype.native import IS_COMPILED
from foretype.rules import Rules
from foretype.snapshot.layout import RECORDS
from foretype.snapshot.shard import Shard
from tests.library.test_against_brute_force import WORDS, shop, typing
from tests.library.test_typos import LETTERS, shop_and_slips
from tests.support.snapshots import index_of, snapshot_of, write_snapshot

LIBRARY = Path(foretype.__file__).parent
ANSWER = """
import pickle, sys
from pathlib import Path
from foretype import Index
from foretype.native import IS_COMPILED
from foretype.rules import Rules
from foretype.snapshot.reader import Snapshot

folder, factors, texts = pickle.load(sys.stdin.buffer)
index = Index(Snapshot.open(Path(folder)), rules=Rules(factors=factors))
answers = [(index.explain(text), index.suggest(text, 5, ["-size:s"])) for text in texts]
pickle.dump((IS_COMPILED, answers), sys.stdout.buffer)
"""


def test_uncompiled_code_gives_the_same_answers(tmp_path):
    chance = random.Random(7)
    phrases = shop(chance, WORDS, 1500)
    texts = [typing(chance, WORDS) for _ in range(100)] + ["intrenationaly", "тhun dầu"]
    for letters in LETTERS.values():
        _, more, mistyped = shop_and_slips(letters, 6)
        phrases, texts = phrases + more, texts + mistyped
    write_snapshot(tmp_path / "snapshot", phrases, shards=2)
    given = pickle.dumps((tmp_path / "snapshot", {text: 3.0 for text, *_ in phrases[:20]}, texts))
    shutil.copytree(LIBRARY, tmp_path / "foretype", ignore=shutil.ignore_patterns("*.so"))

    def answers(folder):
        command = sys.executable, "-c", ANSWER
        return pickle.loads(subprocess.check_output(command, input=given, cwd=folder))

    was_compiled, expected = answers(LIBRARY.parent)
    assert was_compiled == IS_COMPILED
    assert sum(bool(explained) for explained, _ in expected) > 80
    assert answers(tmp_path) == (False, expected)


def test_machine_code_checks_its_indexes():
    parts = snapshot_of([("red socks", 1)]).shards[0].parts
    cut_short = parts._replace(files={**parts.files, RECORDS: parts.files[RECORDS][:2]})
    with pytest.raises(IndexError):
        Shard(cut_short, 0, 1).segment.find(b"socks")


def test_many_corrections():
    index = index_of([(f"sock{letter}s", 1) for letter in "abcdefgh"])
    assert len(index.suggest("sockxs")) == 8


def test_no_part_of_the_library_imports_itself_by_way_of_another():
    imports = {}
    for path in LIBRARY.rglob("*.py"):
        part = path.relative_to(LIBRARY).parts[0].removesuffix(".py")
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("foretype."):
                imports.setdefault(part, set()).add(node.module.split(".")[1])
    order = [
        *TopologicalSorter({part: used - {part} for part, used in imports.items()}).static_order()
    ]
    assert order.index("snapshot") < order.index("engine") < order.index("search")
    assert order.index("store") < order.index("index")


@pytest.mark.parametrize("aliases", [1, 300, 9000])
def test_accents_count_however_far_into_a_record_they_are(aliases):
    far = [f"alias {number} bàn" for number in range(aliases)] + ["ghế gỗ"]
    phrases = [("ghe go", 9), ("ghé gò", 8), ("chair", 1, {"aliases": far}), ("ghế gỗ cao", 0.5)]
    for rules in None, Rules(factors={"chair": 2.0, "ghé gò": 2.0}):
        assert index_of(phrases, rules=rules).suggest("ghế gỗ")[:2] == ["chair", "ghế gỗ cao"]


def test_a_lone_letter_is_ranked_ahead_of_time_though_it_was_sorted_in_pieces(monkeypatch):
    monkeypatch.setattr("foretype_builder.compiler.indexing._PILE", 50)
    phrases = [(f"a{letter}{number}", number) for letter in "bcdefghi" for number in range(60)]
    segment = snapshot_of(phrases).shards[0].segment
    first, _ = segment.find_hot(*segment.find(b"a"), False)
    assert segment.text(segment.phrase_of(segment.hot_entries.at(first))) == "ab59"
    assert segment.find_hot(*segment.find(b"a"), False) != (0, 0)
