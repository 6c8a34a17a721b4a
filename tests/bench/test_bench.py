"""That the benchmarks still run and report truly. No figure is judged here."""

import re
import sys

import pytest

from bench import corpus, inputs, shop, table
from bench.corpus import Source
from bench.peers.peer import Peer
from bench.programs import output_of, program
from bench.results import Key, Results, read
from bench.stores import Documents, scratch_copy
from foretype import Index
from foretype.errors import ForetypeError

COLOURS = ["red", "green", "blue", "black", "white", "rosé", "grey", "brown"]
THINGS = ["shirt", "shoes", "socks", "jacket", "trousers", "scarf", "gloves", "sweater"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    texts = [f"{colour} {thing} {size}" for colour in COLOURS for thing in THINGS for size in "SML"]
    rows = [f"{text},{1000 // rank}" for rank, text in enumerate(texts, 1)]
    (folder / "shop.csv").write_text("\n".join(["text,weight", *rows]), "utf-8")
    return Source(folder / "shop.csv", folder)


def test_a_failing_measure_loses_no_others(tmp_path):
    path = tmp_path / "results.json"
    with Results(path).measuring("peers", "full", "earlier") as figures:
        figures["seconds"] = 1
    results = Results(path)
    with results.measuring("peers", "full", "broken"):
        raise ValueError("no good")
    with results.measuring("peers", "full", "absent"):
        program("no-such-program")
    with results.measuring("peers", "full", "later") as figures:
        figures["seconds"] = 2

    saved = {
        key.row: found.get("seconds") or found["error"] for key, found in read(path)[1].items()
    }
    assert saved == {
        "earlier": 1,
        "broken": "failed: no good",
        "absent": "no-such-program is not installed",
        "later": 2,
    }
    assert results.failures == 1


@pytest.mark.parametrize(
    ("row", "figures", "verdict"),
    [
        ("box", {"ours": 80, "theirs": 100}, "Goal"),
        ("box", {"ours": 79, "theirs": 100}, "Must"),
        ("box", {"ours": 49, "theirs": 100}, "neither"),
        ("steady", {"ours": 0.003}, "Must"),
        ("cached", {"ours": 1, "theirs": 1, "failed": 1}, "neither: 1 failed"),
    ],
)
def test_verdicts(row, figures, verdict):
    assert table.ROWS[row].cells(figures)[-1] == verdict


@pytest.mark.slow
def test_each_feature_runs_on_a_shop_in_python_and_the_mounted_app(source, tmp_path, monkeypatch):
    monkeypatch.setattr(shop, "TEXTS", 200)
    monkeypatch.setattr(shop, "FEWEST_TEXTS", 1)
    monkeypatch.setattr(corpus, "MOST_LOGGED", 150)
    results = Results(tmp_path / "results.json")
    shop.measure(source.shop(192), ["python", "mounted"], 0.001, results)

    assert results.failures == 0
    for section in "python", "mounted":
        timed = {key.row for key in results.measured if key.section == section}
        assert {"A plain call", "A synonym", "Two typos", "Four products beside"} <= timed
        assert "Pinyin" not in timed
    assert results.measured[Key("python", "192", "Everything on")]["answered"] > 0.5
    assert "| Two typos |" in shop.render(results.measured)
    manifest = Index.open(source.shop(192).store).snapshot.manifest
    assert manifest.sources.keys() == {"queries", "phrases", "catalog"}
    assert manifest.markets
    assert manifest.completions


def test_documents_change_a_scratch_store_and_not_the_kept_one(source):
    with scratch_copy(source.store) as store:
        store.hold(Documents(source.full).everything)
        store.serve(version := store.copy_version())
        changed = Index.open(store.path)
    kept = Index.open(source.store)

    assert changed.version == version != kept.version
    assert any(text.endswith(" sale") for text in changed.suggest("sale"))
    assert changed.blocklist.terms
    assert not kept.blocklist.terms


def test_a_peer_with_wrong_answers_is_not_timed(source):
    class Parrot(Peer):
        name, version, measure = "Parrot", None, None

    with pytest.raises(ForetypeError, match="Parrot is not set up right"):
        Parrot(source, 1).in_process(lambda text: ["hello"])


def test_ten_times_the_size_keeps_the_phrases_and_adds_nine_for_each():
    phrases = inputs.table_of((f"head{number} tail{number}", 1) for number in range(1000))
    texts = inputs.resized(phrases, 10_000)["text"].to_pylist()
    assert len({*texts}) == len(texts) == 10_000
    assert {*phrases["text"].to_pylist()} <= {*texts}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "options", "said"),
    [("logs", ["--rows=1000"], r"GROUP BY [\d.]+ s, Foretype"), ("blocks", [], r"\d+ terms: \d")],
)
def test_a_log_and_a_blocklist_are_timed_on_a_store(source, command, options, said):
    bench = [sys.executable, "-m", "bench", command, str(source.store), "--trials=1", *options]
    assert re.search(said, output_of(bench))
