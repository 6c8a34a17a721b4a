import re
from html.parser import HTMLParser

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from foretype import Index
from foretype_builder.evaluation.searches import sample_searches
from foretype_builder.evaluation.split import LOG
from foretype_builder.evaluation.trial import prepare
from foretype_builder.settings import Settings
from foretype_builder.workspace import open_workspace
from foretype_cli.main import main
from tests.support.stores import publish

MARKUP = "<img src=x onerror=alert(1)> hat"


def run(*words, exit_code=0):
    result = CliRunner().invoke(main, ["eval", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def overall(said):
    """MRR@10 by input and engine."""
    rows = re.findall(r"^(\w+) +(\S+) +(\d\.\d+) +\S+% ", said, re.MULTILINE)
    return {(way, engine): float(mrr) for way, engine, mrr in rows}


def write_log(path, days):
    """`days` has, for each day of January, the clients of each query."""
    rows = [
        f"2027-01-{day:02},{query},{client}"
        for day, queries in days.items()
        for query, clients in queries.items()
        for client in clients
    ]
    path.write_text("\n".join(["day,Wanted,client_id", *rows]))
    return path


@pytest.fixture
def log(tmp_path):
    usual = {"red shoes": "abcdefgh", "red socks": "abcdef", "winter coat": "abcde"}
    days = dict.fromkeys(range(1, 5), usual) | {5: usual | {"brand new thing": "abcde"}}
    return "--queries", write_log(tmp_path / "log.csv", days), "--column", "query=Wanted"


def test_it_builds_on_the_earlier_days_only_and_beats_the_baseline(log, tmp_path):
    said = run(*log, "--keep", tmp_path / "kept")
    assert "Built on 76 searches, which gave 3 phrases" in said
    assert "Held back 24 searches: from 2027-01-05 on" in said
    assert Index.open(tmp_path / "kept").suggest("brand") == []
    mrr = overall(said)
    assert 0.5 < mrr["clean", "Foretype"] == mrr["clean", "baseline"] < 1
    for way in "mistyped", "reordered":
        assert mrr[way, "baseline"] == 0 < 0.4 < mrr[way, "Foretype"]
    assert "is a store already" in run(*log, "--keep", tmp_path / "kept", exit_code=1)


def test_a_second_version_takes_the_place_of_the_baseline(log, tmp_path):
    store = tmp_path / "store"
    poor = publish(store, [("blue hat", 1)])
    live = publish(store, [("winter coat", 1)])
    mrr = overall(run(*log, "--against", store))
    assert 0 < mrr["clean", live] < mrr["clean", "Foretype"]
    assert overall(run(*log, "--against", store, "--against-version", poor))["clean", poor] == 0


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_keeps_text_as_text_and_names_no_rare_or_unpublished_query(tmp_path):
    queries = {MARKUP: "abcde", "hat for ann smith": "aaaaaaab", "hat ann@example.org": "abcde"}
    rivals = {f"{text[:3]} {size}": "abcdefghi" for text in queries for size in ("big", "small")}
    log = write_log(tmp_path / "log.csv", {1: queries | rivals, 2: queries})
    publish(tmp_path / "store", [(text, 1) for text in queries])
    page = tmp_path / "page.html"
    said = run(
        *("--queries", log, "--column", "query=Wanted", "--min-searches", 1),
        *("--without", "spam", "--against", tmp_path / "store", "--html", page),
    )
    found = Page(page.read_text())
    assert MARKUP in found.texts
    assert found.tags.count("svg") == 9
    assert not {"img", "script", "link"} & {*found.tags}
    assert not re.search(r"smith|example\.org|log\.csv", page.read_text() + said)


def test_a_log_with_no_dates_is_cut_by_position(tmp_path):
    (tmp_path / "log.txt").write_text("red shoes\n" * 8 + "blue hat\n" * 2)
    trial = prepare(Settings(queries=[tmp_path / "log.txt"]))
    assert [search[:2] for search in trial.searches] == [("blue hat", 2)]
    assert trial.baseline.suggest("") == trial.index.suggest("re") == ["red shoes"]


def test_totals_with_no_dates_are_shared_out_search_by_search(tmp_path):
    (tmp_path / "log.csv").write_text("query,count\nred shoes,9000\nblue hat,1000\n")
    (tmp_path / "shop.csv").write_text("Label,Colour\nGreen scarf,green\nBlue hat,blue\n")
    inputs = {"queries": [tmp_path / "log.csv"], "catalog": [tmp_path / "shop.csv"]}
    trial = prepare(Settings(**inputs, columns=["name=Label"], tags=["Colour"]))
    later = {query: weight for query, weight, *_ in trial.searches}
    assert later == pytest.approx({"red shoes": 1800, "blue hat": 200}, rel=0.2)
    assert trial.index.weight_of("blue hat") + later["blue hat"] == pytest.approx(1000, abs=0.1)
    assert "Green scarf" in trial.index.suggest("gree")


def test_a_sample_keeps_the_frequent_queries_and_the_total(tmp_path):
    rows = [{"query": f"rare {number}", "count": 1} for number in range(5000)]
    rows += [{"query": "frequent", "count": 3000}]
    rows += [{"query": "by a bot", "count": 1, "client_id": "bot"}] * 3000
    pq.write_table(pa.Table.from_pylist(rows, LOG), tmp_path / "later.parquet")
    with open_workspace(Settings(), print) as work:
        sample = sample_searches(work, [tmp_path / "later.parquet"], 500)
    assert len(sample) == 500
    assert sample[0][:2] == ("frequent", 3000)
    assert sum(search.weight for search in sample[1:]) == pytest.approx(5001, rel=0.15)


@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        ("--phrases", "red shoes\n", "give a log with --queries"),
        ("--queries", "red shoes\n", "too short to cut in two"),
        ("--queries", "red shoes\nblue hat\ngreen scarf\n", "the privacy floor"),
    ],
)
def test_what_cannot_be_evaluated_says_why(tmp_path, flag, text, cause):
    (tmp_path / "input.txt").write_text(text)
    assert cause in run(flag, tmp_path / "input.txt", exit_code=1)


def test_a_catalogue_is_judged_by_a_list_of_queries(tmp_path):
    catalog, wanted = tmp_path / "catalog.csv", tmp_path / "wanted.txt"
    catalog.write_text("name\nOslo Coffee Table\nBergen Coffee Table\nMalmo Oak Coffee Table\n")
    wanted.write_text("coffee table\nxy\n")
    trial = prepare(Settings(catalog=[catalog]), replayed=[wanted])
    assert trial.baseline.suggest("os") == ["oslo coffee table"]
    ours, baseline = trial.compare({"baseline": trial.baseline.suggest}).scores.values()
    assert (ours.get("clean", "unseen", "MRR@10"), ours.get("clean", "seen", "MRR@10")) == (1, None)
    assert baseline.get("clean", "all", "MRR@10") == 0


def test_each_search_is_replayed_in_its_market(tmp_path):
    rows = ["football boots,UK"] * 3 + ["football helmet,US"] * 2
    (log := tmp_path / "log.csv").write_text("\n".join(["query,Country", *rows * 20]))
    trial = prepare(Settings(queries=[log], market="country"))
    scores = trial.compare({"baseline": trial.baseline.suggest}).scores
    assert scores["Foretype"].get("clean", "seen", "MRR@10") == 1
    assert scores["without markets"].get("clean", "seen", "MRR@10") < 0.95
