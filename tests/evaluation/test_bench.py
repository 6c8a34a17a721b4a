from click.testing import CliRunner

from bench.quality import command
from foretype_builder.build import build
from foretype_builder.settings import Settings
from tests.support.stores import publish


def test_slips_count_only_where_nothing_matches_exactly(tmp_path):
    publish(tmp_path / "store", [("necessary", 3), ("rhythm", 2), ("flour", 2), ("floor", 1)])
    rows = "correct,typed", "necessary,neccessary", "floor,flour", "rhythm,rythem"
    (tmp_path / "real.csv").write_text("\n".join(rows))
    words = "slips", tmp_path / "store", "--count", 50, "--misspellings", tmp_path / "real.csv"
    result = CliRunner().invoke(command, [*map(str, words)], catch_exceptions=False)
    rows = (line.split()[-4:-1] for line in result.output.splitlines()[1:])
    by_weight, _, one_edit, two_edits, more = rows
    assert (by_weight[0], by_weight[2]) == ("50", "100.0%")
    assert (one_edit, two_edits) == (["2", "1", "100.0%"], ["1", "1", "100.0%"])
    assert more == ["0", "0", "-"]


def test_completions_are_timed_against_the_same_store_without_them(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("query,count\nred wool socks,90\nblue wool hat,60\n")
    build(Settings(queries=[log]), tmp_path / "store")
    words = "completions", str(tmp_path / "store"), "--count", "50"
    result = CliRunner().invoke(command, words, catch_exceptions=False)
    rows = [line.split()[-4:-1] for line in result.output.splitlines()[1:]]
    assert len(rows) == 3
    assert all(float(micros) > 0 for row in rows for micros in row)
