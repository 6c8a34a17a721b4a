import csv

import pytest

from foretype.errors import ForetypeError
from tests.support.stores import block


def rows_of(report):
    with report.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_query_that_was_dropped_or_merged_has_its_reason(built, write, tmp_path):
    counts = {"iphone": 900, "iphnoe": 14, "iphon": 13, "áo thun": 50, "ao thun": 12, "porn": 11}
    counts |= {"recalled toy": 10, "rival": 9, "zephyr lamp": 8, "rare": 4}
    log = write([("q", "n", "results"), *((q, n, 1) for q, n in counts.items()), ("unicorn", 7, 0)])
    block(tmp_path / "store", "recalled")
    built(
        tmp_path / "store",
        queries=log,
        catalog=write("name,status\nZephyr Lamp,draft\nRug,active\n"),
        policy=lambda queries: [query != "rival" for query in queries],
        report=tmp_path / "report.csv",
    )
    rows = rows_of(tmp_path / "report.csv")
    assert [(row["query"], row["action"], row["rule"], row["merged_into"]) for row in rows] == [
        ("iphnoe", "merged", "misspellings", "iphone"),
        ("iphon", "merged", "fragments", "iphone"),
        ("ao thun", "merged", "accents", "áo thun"),
        ("porn", "dropped", "offensive", ""),
        ("recalled toy", "dropped", "blocklist", ""),
        ("rival", "dropped", "policy", ""),
        ("zephyr lamp", "dropped", "unpublished", ""),
        ("unicorn", "dropped", "no-results", ""),
    ]
    assert (tmp_path / "report.csv").stat().st_mode & 0o077 == 0


def test_no_personal_query_is_listed_under_any_rule(built, write, tmp_path):
    rows = [("lamp", 9, 1), ("ann@example.org", 900, 1), ("ann@example.org'", 9, 1)]
    rows += [("0912345678", 9, 0), ("porn 0912345678", 9, 1)]
    built(queries=write([("q", "n", "results"), *rows]), report=tmp_path / "report.csv")
    assert rows_of(tmp_path / "report.csv") == []


def test_a_query_stays_text_in_a_spreadsheet(built, write, tmp_path):
    queries = ["=SUM(A1)", "+cmd", "-a+b", "@now", "＝a", 'a";=b', "a;=c"]
    log = write([("q", "n", "results"), ("lamp", 9, 1), *((query, 9, 0) for query in queries)])
    built(queries=log, report=tmp_path / "report.csv")
    text = (tmp_path / "report.csv").read_text(encoding="utf-8-sig")
    assert len(text.splitlines()) == 1 + len(queries)
    for separator in ",;":
        cells = [cell for row in csv.reader(text.splitlines(), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@＝"))]


def test_a_report_with_no_place_stops_the_build_at_once(built, log, tmp_path):
    queries = log({"lamp": 9})
    for report, cause in (queries, "one of the inputs"), (tmp_path / "no" / "r.csv", "no folder"):
        with pytest.raises(ForetypeError, match=cause):
            built(queries=queries, report=report)
    assert "lamp" in queries.read_text()
