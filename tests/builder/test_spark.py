"""Builds on two executors in processes of their own, against the local build."""

import random
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from foretype import Index
from foretype.errors import ForetypeError
from foretype.store import open_store
from foretype_builder.build import build
from foretype_builder.live.history import History
from foretype_builder.live.trends import clear_trends, publish_trends
from foretype_builder.logs.safeguards import Safeguards
from foretype_builder.settings import Settings
from foretype_builder.spark.driver import build_on_spark, open_spark, parallelism
from tests.support.programs import require
from tests.support.stores import block

CLUSTER = {"spark.master": "local-cluster[2,1,1024]", "spark.default.parallelism": "2"}
WORDS = ["áo", "Áo", "ao", "thun", "lamp", "LAMP", "samsung", "hoà", "hòa", "東京", "porn", "sofa"]


@pytest.fixture(scope="module")
def spark():
    pytest.importorskip("pyspark")
    require("java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with open_spark(CLUSTER) as context:
            yield context


def test_spark_writes_the_same_files_as_a_local_build(spark, write, tmp_path, monkeypatch):
    chance = random.Random(5)
    for day in 3, 4, 13:  # only the last file shows that the day comes first
        rows = [
            (" ".join(chance.sample(WORDS, 2)), chance.randrange(9), f"{day:02}/04/2026", country)
            for country in ["de", "vn"] * 150
        ]
        rows += [("!!!", 1, "", ""), ("lamp", 1, "never", ""), ("one client", 1, "", "")]
        write([("query", "user_id", "date", "country"), *rows], f"logs/{day:02}.csv")
    write("q,cnt\nlamp sofa,70\nann@example.org,70\nrival,70\n", "totals.csv")
    write("q,cnt,users,results\nbed,70,9,1\nseldom,70,2,1\nunicorn,9,9,0\n", "report.csv")
    history = History(tmp_path / "history", "secret")
    now = int(time.time())
    history.receive([(query, n, now, None) for query in ("planted", "rug") for n in range(1, 9)])
    history.commit()
    write("id,name,brand,sales\n1,Áo thun,Acme,9\n2,Sofa,Acme,3\n", "products.csv")
    monkeypatch.chdir(tmp_path)
    settings = Settings(
        queries=["logs", "totals.csv", "report.csv", "logs/03.csv"],
        history=tmp_path / "history",
        window=100_000,
        half_life=1000,
        catalog=["products.csv"],
        tags=["country", "brand"],
        policy=lambda queries: [query != "rival" for query in queries],
    )
    for store in "local", "spark":
        block(store, "samsung")
        trend = {"text": "planted", "weight": 1.0, "searches": 8}
        publish_trends(open_store(store), "history", 1, [trend], 0, now)
        clear_trends(open_store(store))
    expected = build(replace(settings, report="local.csv"), "local", shards=3)
    found = build_on_spark(spark, replace(settings, report="spark.csv"), "spark", shards=3)

    assert found.manifest.phrases > 20
    assert found.manifest.shards == expected.manifest.shards  # with each file's checksum
    assert found.manifest.indexes == expected.manifest.indexes
    assert found.manifest.sources == expected.manifest.sources
    assert Safeguards.read(found.manifest) == Safeguards.read(expected.manifest)
    assert (tmp_path / "spark.csv").read_text() == (tmp_path / "local.csv").read_text()
    assert "unicorn" in (tmp_path / "spark.csv").read_text()
    assert "left out: 8 searches behind cleared trends" in str(found)
    lines = [line.replace(f"{tmp_path}/", "") for line in found.account.lines()]
    assert sorted(lines) == sorted(expected.account.lines())
    answers = [
        Index.open(store).explain("ao", filters=["country:vn"]) for store in ("local", "spark")
    ]
    assert answers[0] == answers[1] != []


def test_markets_get_the_same_answers_from_spark(spark, write, tmp_path):
    chance, markets = random.Random(6), ["de", "VN", "us", "tv", ""]
    for name in "abc":
        rows = [
            (" ".join(chance.sample(WORDS, 2)), chance.randrange(40), market)
            for market in chance.choices(markets, [9, 6, 3, 0.1, 1], k=1500)
        ]
        write([("query", "user_id", "country"), *rows], f"logs/{name}.csv")
    settings = Settings(queries=[tmp_path / "logs"], market="country")
    expected = build(settings, tmp_path / "local", shards=3)
    found = build_on_spark(spark, settings, tmp_path / "spark", shards=3)

    assert found.manifest.markets == expected.manifest.markets
    assert found.manifest.markets.keys() == {"de", "vn", "us"}
    typed = [text for word in WORDS for text in (word[:2], f"{word} s", f"old {word}"[:-1])]
    local, on_spark = (
        {market: [index.explain(text, market=market) for text in typed] for market in markets}
        for index in map(Index.open, (tmp_path / "local", tmp_path / "spark"))
    )
    assert on_spark == local
    assert local["de"] != local["VN"] != local["tv"] == local[""]


def test_a_surge_gets_the_same_weight_from_spark(spark, write, tmp_path):
    rows = [(word, 50, f"2026-04-{day}") for word in WORDS for day in range(10, 30)]
    rows += [("solar", 4**day, f"2026-04-{25 + day}") for day in range(1, 5)]
    settings = Settings(queries=[write([("query", "count", "date"), *rows], "log.csv")])
    assert "1 surge" in str(build(settings, tmp_path / "local"))
    assert "1 surge" in str(build_on_spark(spark, settings, tmp_path / "spark"))
    local, on_spark = (Index.open(tmp_path / name) for name in ("local", "spark"))
    assert on_spark.weight_of("solar") == local.weight_of("solar")


def test_a_mistake_found_on_an_executor_is_one_plain_message(spark, write, tmp_path):
    settings = Settings(queries=[write("query,day\nlamp,3/4/27\n", "log.csv")])
    with pytest.raises(ForetypeError, match=r"^\S+log\.csv, row 2: day '3/4/27' has two .*first$"):
        build_on_spark(spark, settings, tmp_path / "store")
    assert not open_store(tmp_path / "store").state().versions


def test_a_cluster_gets_many_tasks_before_its_executors_have_registered(spark):
    assert parallelism(spark) == 2  # as it was told
    script = """if True:
        from foretype_builder.spark.driver import open_spark, parallelism
        for master in "local[3]", "local-cluster[1,1,1024]":
            with open_spark({"spark.master": master}) as spark:
                print(parallelism(spark))
    """
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert printed.split()[-2:] == ["3", "200"]
