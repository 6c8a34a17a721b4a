import time

import pytest

from foretype import Index
from foretype.errors import ForetypeError
from foretype.store.documents import TRENDS
from foretype_builder.build import build
from foretype_builder.live.trends import (
    LIFE_SECONDS,
    clear_trends,
    publish_trends,
    read_trends,
    resume_trends,
)
from foretype_builder.settings import Settings
from tests.live.site import Site, anonymous, bytes_under, searches
from tests.support.stores import block, publish

SHOES = [(f"shoes model {n}", 100 - n) for n in range(20)]


def trends_of(site):
    return [trend["text"] for trend in read_trends(site.store).trends(time.time())]


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_a_trend_comes_first_whatever_the_unit_of_weights(site, unit):
    publish(site.location, [(text, weight * unit) for text, weight in SHOES])
    site.send(searches("shoes flash sale"))
    assert site.suggest("sho")[:2] == ["shoes flash sale", "shoes model 0"]


def test_a_phrase_needs_ten_clients_which_may_come_one_by_one(site):
    for client in range(10):
        assert site.suggest("ecl") == []
        site.send(searches("Eclipse glasses", [client]) * 3)
    assert site.suggest("ecl") == ["Eclipse glasses"]


def test_one_client_repeating_a_phrase_100_000_times_changes_nothing(site):
    publish(site.location, SHOES)
    before = site.store.state()
    site.send(searches("shoes planted", 1) * 100_000, searches("shoes model 19", 1) * 100_000)
    assert site.store.state() == before


def test_searches_with_no_client_lift_a_phrase_and_never_add_one(site):
    publish(site.location, SHOES)
    site.send(anonymous("shoes planted", 5000), searches("shoes planted", 9))
    site.send(anonymous("SHOES model 19", 50))
    assert site.suggest("sho")[:2] == ["shoes model 19", "shoes model 0"]
    assert b"planted" not in bytes_under(site.location)


def test_trends_take_three_rows_at_most_and_the_busiest_win(site):
    publish(site.location, SHOES)
    site.send(*(searches(f"shoes new {letter}", 10 + n) for n, letter in enumerate("abcdef")))
    found = site.suggest("sho")
    assert len(found) == 10
    assert [text for text in found if "new" in text] == [f"shoes new {c}" for c in "fed"]


def test_what_a_build_would_drop_never_reaches_the_store(tmp_path):
    site = Site(tmp_path, policy=lambda texts: ["rival" not in text for text in texts])
    publish(site.location, [("iphone case", 1000)])
    block(site.location, "recalled")
    dropped = [
        "ann@example.org",
        "fuck this",
        "recalled toy",
        "rival shop",
        "iphnoe case",
        "[object Object]",
        "\u0301",
    ]
    site.send(*map(searches, dropped), searches("unfound", results=0), searches("fine", results=3))
    assert trends_of(site) == ["fine"]
    stored = bytes_under(site.location)
    assert not [text for text in [*dropped[:-1], "unfound", "visitor-"] if text.encode() in stored]


@pytest.mark.parametrize("answer", [["toxic"], [0.97], None])
def test_a_policy_that_gives_no_verdict_starts_no_trend(tmp_path, answer):
    site = Site(tmp_path, policy=lambda texts: answer)
    with pytest.raises(ForetypeError, match="must give True or False"):
        site.send(searches("rival shop"))
    assert trends_of(site) == []


def test_the_privacy_floor_of_the_live_version_holds_for_trends(site, tmp_path):
    (tmp_path / "list.txt").write_text("shoes\n")
    build(Settings(phrases=[tmp_path / "list.txt"], min_searches=20), site.location)
    site.send(searches("shoes rare", 19), searches("shoes common", 20))
    assert trends_of(site) == ["shoes common"]


def test_plain_typing_lifts_the_accented_phrase(site):
    publish(site.location, [("Áo thun nam", 100), ("Áo thun", 1)])
    site.send(searches("ao thun"))
    assert site.suggest("ao th") == ["Áo thun", "Áo thun nam"]


def test_a_steady_query_is_no_trend_until_it_rises(site):
    now = time.time()
    site.send(*(searches("weather", 20, timestamp=now - 600 * age - 5) for age in range(1, 13)))
    site.send(searches("weather", 30), searches("storm", 30))
    assert trends_of(site) == ["storm"]
    site.send(searches("weather", 100))
    assert trends_of(site) == ["weather", "storm"]


def test_a_restarted_worker_knows_the_window_and_the_baseline(site, tmp_path):
    now = time.time()
    site.send(*(searches("weather", 20, timestamp=now - 600 * age - 5) for age in range(1, 13)))
    site.send(searches("storm", 6))
    restarted = Site(tmp_path)
    restarted.send(searches("storm", range(4, 10)), searches("weather", 30))
    assert trends_of(site) == ["storm"]


def test_a_trend_fades_and_goes_when_it_stops(site):
    site.send(searches("eclipse"))
    first = Index.open(site.location).explain("ecl")[0].score
    site.tick(later=250)
    assert Index.open(site.location).explain("ecl")[0].score == first / 4
    site.tick(later=601)
    assert site.suggest("ecl") == []


def test_trends_expire_without_a_worker_and_are_renewed_with_one(site, monkeypatch):
    publish(site.location, SHOES)
    site.send(searches("shoes flash sale"))
    written = site.store.state()
    site.tick()
    assert site.store.state() == written
    later = time.time() + LIFE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert site.suggest("sho")[0] == "shoes model 0"
    site.tick()
    assert site.suggest("sho")[0] == "shoes flash sale"


def test_clearing_pauses_and_resuming_starts_afresh(site):
    site.send(searches("planted", timestamp=time.time() - 5))
    clear_trends(site.store)
    assert site.suggest("pla") == []
    site.send(searches("planted", 40, timestamp=time.time() - 2))
    assert site.suggest("pla") == []
    assert resume_trends(site.store)
    site.send(searches("plain"))
    assert site.suggest("pla") == ["plain"]
    site.send(searches("planted"))
    assert site.suggest("plan") == ["planted"]


def test_a_worker_that_counted_before_a_clear_cannot_publish_after_it(site):
    late = [{"text": "planted", "weight": 1.0, "searches": 10}]
    for command in clear_trends, resume_trends:
        command(site.store)
        publish_trends(site.store, "history", 1, late, 0, time.time())
        assert site.suggest("pla") == []


def test_clearing_repairs_a_damaged_document(site):
    site.store.put(TRENDS, b"rubbish")
    clear_trends(site.store)
    assert read_trends(site.store).paused


def test_workers_on_one_history_add_up_their_clients(site, tmp_path):
    other = Site(tmp_path)
    site.send(searches("eclipse", range(5)))
    other.send(searches("eclipse", range(3, 9)))
    assert site.suggest("ecl") == []
    site.send(searches("eclipse", [9]))
    other.tick()
    assert site.suggest("ecl") == ["eclipse"]


def test_workers_on_two_histories_keep_each_other_s_trends(site, tmp_path):
    other = Site(tmp_path, "another")
    site.send(searches("sale one"))
    other.send(searches("sale two"))
    site.send(searches("sale three"))
    assert sorted(site.suggest("sale")) == ["sale one", "sale three", "sale two"]
