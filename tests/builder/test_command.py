import os
import random
import re
import signal
import subprocess

import duckdb
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from foretype import Index
from foretype.store import open_store
from foretype.text.folding import fold_all
from foretype.text.spelling import identity_all, tidy_all
from foretype_builder.spelling import LATE_TONE, LETTERS, PLAIN
from tests.support.processes import FORETYPE, is_alive, wait_until
from tests.support.stores import block

SHARDS = "shards:\n" + "".join(f'  - nodes: ["127.0.0.1:810{n}"]\n' for n in range(3))


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def run(store):
    def run(*options, **env):
        command = [FORETYPE, "build", "--store", store, *options]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | env)

    return run


@pytest.fixture
def big(tmp_path):
    """Enough phrases that need the Unicode rules for worker processes to start."""
    texts = [f"Áo\N{NO-BREAK SPACE}{n}" for n in range(150_000)] + ["áo  7"]
    pq.write_table(pa.table({"text": texts, "weight": range(len(texts))}), tmp_path / "big.parquet")
    return tmp_path / "big.parquet"


def test_a_build_ends_with_a_summary(run, write, store):
    phrases = write(
        f"text,weight\nLamp,5\nlamp ,1.5\n!!!,3\n{'x' * 257},1\n,4\nladder,\n", "a b.csv"
    )
    done = run(FORETYPE_PHRASES=str(phrases))
    assert (done.returncode, done.stderr) == (0, "")
    index = Index.open(store)
    assert index.snapshot.popular(9) == [("Lamp", 6.5), ("ladder", 1)]
    for line in (
        "phrases: 6 rows read",
        "skipped 1 (16.7%): no text",
        "skipped 1 (16.7%): over 256 characters",
        "skipped 1 (16.7%): nothing that can be typed",
        "merged 1: repeats",
        f"Built version {index.version}: 2 phrases",
    ):
        assert line in done.stdout


def test_mistakes_get_a_message_and_no_traceback(run, tmp_path):
    for options, message in (
        ((), "give --phrases"),
        (("--phrases", tmp_path / "gone.csv"), "gone.csv: no such file"),
        (("--policy", "nowhere:allow"), "cannot load nowhere:allow"),
    ):
        done = run(*options)
        assert done.returncode
        assert message in done.stderr
        assert "Traceback" not in done.stderr


def test_the_shard_count_is_kept_until_it_is_changed(run, write, built, store):
    phrases = write("lamp\nsofa\n", "a.txt")
    assert run("--phrases", phrases, "--shards", write(SHARDS, "shards.yaml")).returncode == 0
    assert len(built(phrases=phrases, store=store).summary.manifest.shards) == 3


def test_top_raises_the_longest_list(built, write):
    phrases = write("".join(f"lamp {n}\n" for n in range(99)), "a.txt")
    assert len(built(phrases=phrases).suggest("la", limit=50)) == 10
    assert len(built(phrases=phrases, top=25).suggest("la", limit=50)) == 25


def test_the_store_s_blocklist_is_applied(built, write, store):
    phrases = write("red lamp\nsofa\n", "a.txt")
    built(phrases=phrases, store=store)
    block(store, "lamp")
    summary = built(phrases=phrases, store=store).summary
    assert (summary.manifest.phrases, summary.account.blocked) == (1, 1)


def test_a_refused_build_still_has_its_summary(run, write, built, store):
    built(phrases=write("".join(f"lamp {n}\n" for n in range(2000)), "all.txt"), store=store)
    few = write("sofa\n", "few.txt")
    done = run("--phrases", few)
    assert done.returncode == 3
    assert "1 row read" in done.stdout
    assert run("--phrases", few, "--force").returncode == 0
    assert Index.open(store).suggest("so") == ["sofa"]


def test_a_policy_from_a_file(run, write, log, store):
    policy = write("def allow(queries):\n    return [q != 'rival' for q in queries]\n", "rules.py")
    done = run("--queries", log({"rival": 9, "ring": 9}), "--policy", f"{policy}:allow")
    assert "refused by --policy" in done.stdout
    assert Index.open(store).suggest("ri") == ["ring"]


def test_a_large_list_on_worker_processes(run, big, store):
    assert run("--phrases", big).returncode == 0
    snapshot = Index.open(store).snapshot
    assert snapshot.manifest.phrases == 150_000
    assert snapshot.popular(2) == [("áo 7", 150_007), ("Áo 149999", 149_999)]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_build_leaves_the_store_and_no_worker(built, write, big, store, tmp_path, stop):
    live = built(phrases=write("lamp\n", "a.txt"), store=store).index.version
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [FORETYPE, "build", "--store", store, "--phrases", big]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as build:
        children = psutil.Process(build.pid).children
        wait_until(lambda: len(children()) > 1)
        workers = children()
        build.send_signal(stop)

    wait_until(lambda: not any(map(is_alive, workers)))
    assert open_store(store).state().live == live
    assert stop == signal.SIGKILL or not list(scratch.iterdir())


def need_no_rules(texts):
    with duckdb.connect() as db:
        lowered = db.execute("SELECT list_transform(?, lambda t: lower(t))", [texts]).fetchone()[0]
    return tidy_all(texts) == texts and identity_all(texts) == lowered and all(fold_all(texts))


def test_texts_that_skip_the_rules_need_none():
    letters = re.findall(f"[{LETTERS}]", "".join(map(chr, range(0xD800))))
    alphabetic = [letter for letter in letters if letter < "一"]
    chance = random.Random(1)
    texts = letters + [vowel + letter for vowel in "aeiouyOU" for letter in alphabetic]
    texts += ["".join(chance.choices(alphabetic + [*" -’ー"] * 50, k=6)) for _ in range(5000)]
    assert need_no_rules(
        [t for t in texts if re.fullmatch(PLAIN, t) and not re.search(LATE_TONE, t)]
    )
