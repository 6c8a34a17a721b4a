import time

from foretype_builder.live.figures import FigureCounter
from foretype_builder.live.history import History
from foretype_builder.live.upkeep import compact
from tests.console.shop import send, shop_searches
from tests.live.site import TOKEN, anonymous, searches


def named(figures):
    return {query.text for query in (*figures.frequent, *figures.rising, *figures.failing)}


def test_the_floor_counts_different_people_over_all_days(tmp_path):
    days = [int(time.time()) - day * 86400 for day in range(5)]
    send(
        tmp_path,
        *(searches("one a day", [number], timestamp=day) for number, day in enumerate(days)),
        *(searches("the same four", 4, timestamp=day, results=0) for day in days),
        anonymous("nobody", 50),
    )
    counter = FigureCounter(tmp_path)
    assert (named(counter.count(5)), named(counter.count(6))) == ({"one a day"}, set())
    assert counter.count(5).totals.searches == 75


def test_figures_follow_new_searches_and_survive_merging(tmp_path):
    counter = FigureCounter(tmp_path)
    assert not counter.count(5).days
    send(tmp_path, *shop_searches())
    assert counter.count(5).positions == {1: 15, 3: 5}
    send(tmp_path, *shop_searches())
    before = counter.count(5)
    assert (before.totals.searches, before.matches) == (200, {"start": 30, "word": 10})
    assert [query.text for query in before.rising] == ["hammock", "desk lamp"]
    assert compact(History(tmp_path, TOKEN), time.time() + 86400)
    after = counter.count(5)
    assert (after.days, after.frequent) == (before.days, before.frequent)
