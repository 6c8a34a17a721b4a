from click.testing import CliRunner

from bench.quality import command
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
