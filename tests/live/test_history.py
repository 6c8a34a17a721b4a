import itertools
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from foretype.errors import ForetypeError
from foretype.store import open_store
from foretype.store.state import new_name
from foretype_builder.build import build
from foretype_builder.live.events import Search
from foretype_builder.live.history import History
from foretype_builder.live.ledger import Position
from foretype_builder.live.options import history_for
from foretype_builder.live.rebuilding import claim_rebuild
from foretype_builder.live.trends import clear_trends
from foretype_builder.live.upkeep import SETTLED_SECONDS, compact, expire
from foretype_builder.settings import Settings
from tests.live.site import TOKEN, Site, anonymous, bytes_under, counts_of, rows_of, searches

DAY = 86400
NOW = int(time.time())


def message(offset, query="kafka", partition="searches/0", sent=1000):
    search = Search(query, None, NOW, None)
    return Position(partition, offset, sent, 0, lambda mark: True), [search]


def files_of(folder):
    return [*folder.rglob("*.parquet"), *folder.glob("_inbox/*")]


class Crash(BaseException):
    """No handler in the worker catches this, so nothing is cleaned up."""


class Crashing:
    """Stops just before or just after one of the writes."""

    def __init__(self, objects, at):
        self._objects, self._left = objects, at

    def __getattr__(self, name):
        def write(*arguments):
            self._step()
            getattr(self._objects, name)(*arguments)
            self._step()

        return write if name in ("write", "swap", "delete") else getattr(self._objects, name)

    def _step(self):
        self._left -= 1
        if self._left < 0:
            raise Crash


def test_a_crash_at_any_step_loses_and_doubles_nothing(tmp_path):
    def work(history):
        history.commit([message(0), message(1)])
        history.commit([message(1), message(2)])
        compact(history, NOW + DAY + 1000)
        expire(history, NOW + DAY + 1000)

    for step in itertools.count():
        history = History(tmp_path / str(step), TOKEN)
        history.receive([("http", None, NOW, None), ("http", 7, NOW - DAY, 1)])
        objects, history.objects = history.objects, Crashing(history.objects, step)
        try:
            work(history)
            break
        except Crash:
            history.objects = objects
            work(history)
        assert counts_of(objects.location) == {"http": 2, "kafka": 3}, step
        assert len(files_of(objects.folder)) == len(history.ledger().parts)
    assert step > 20


def test_workers_that_race_for_the_same_events_store_them_once(tmp_path):
    def work(_):
        history = History(tmp_path, TOKEN)
        for offset in range(10):
            history.receive([("http", None, NOW, None)])
            history.commit([message(offset)])

    with ThreadPoolExecutor(3) as pool:
        [*pool.map(work, range(3))]
    assert counts_of(tmp_path) == {"http": 30, "kafka": 10}


def test_a_topic_made_anew_is_no_replay(site):
    site.history.commit([message(500)])
    for _ in range(2):
        site.history.commit([message(0, sent=2000), message(1, sent=2000)])
    assert counts_of(site.history_location) == {"kafka": 3}


def test_a_finished_day_becomes_one_file_of_counts(site):
    for _ in range(4):
        site.send(searches("lamp", 3, timestamp=NOW), [{"user_query": "rug", "timestamp": NOW}])
    assert not compact(site.history, NOW)
    assert compact(site.history, NOW + DAY + SETTLED_SECONDS)
    assert len(files_of(site.history_location)) == 1
    rows = rows_of(site.history_location)
    assert Counter((row["query"], row["count"]) for row in rows) == {("lamp", 4): 3, ("rug", 4): 1}


def test_retention_is_enforced_by_the_worker_and_by_a_build(site, monkeypatch):
    site.send(searches("older", timestamp=NOW - 20 * DAY), searches("newer", timestamp=NOW))
    monkeypatch.setattr(time, "time", lambda: NOW + 10 * DAY)
    assert counts_of(site.history_location).keys() == {"newer"}
    expire(site.history, time.time())
    assert len(files_of(site.history_location)) == 1
    expire(site.history, NOW + 30 * DAY)
    assert not files_of(site.history_location)


def test_a_clock_that_jumps_ahead_deletes_nothing_that_a_right_one_would_keep(site, caplog):
    site.send(searches("lamp", timestamp=NOW))
    for day in 40, 41, 0, *range(400, 410), *range(800, 821):
        expire(site.history, NOW + day * DAY)
        assert counts_of(site.history_location) == {"lamp": 12}
    assert "11 days past the retention" in caplog.text
    expire(History(site.history_location, TOKEN), NOW + 821 * DAY)  # 30 days have been seen to pass
    assert not files_of(site.history_location)


def test_after_a_long_stop_each_new_day_takes_the_place_of_the_oldest(tmp_path):
    history = History(tmp_path, TOKEN, retention_days=3)
    days = [0, 1, 2, 100, 101, 102]
    for number, day in enumerate(days):
        history.receive([("lamp", None, NOW + day * DAY, None)])
        history.commit()
        expire(history, NOW + day * DAY)
        kept = [part.day - NOW // DAY for part in history.ledger().parts]
        assert kept == days[: number + 1][-3:]


def test_a_shorter_retention_takes_effect_at_once(site):
    site.send(searches("older", timestamp=NOW - 20 * DAY), searches("newer", timestamp=NOW))
    expire(History(site.history_location, TOKEN, retention_days=7), NOW)
    assert len(files_of(site.history_location)) == 1


def test_upkeep_leaves_what_is_not_ours(site):
    site.send(searches("lamp"))
    day = files_of(site.history_location)[0].parent
    foreign = [day / "export.parquet", day.parent / "README", day.parents[1] / "_inbox/.notes"]
    foreign.append(site.history_location / "_inbox/searches.csv")
    strays = [day / f"{new_name()}.parquet", day / f".{new_name()}.parquet.0a1b2c3d.partial"]
    for path in *foreign, *strays:
        path.write_bytes(b"precious")
    site.history.commit()
    expire(site.history, NOW + DAY)
    assert [path for path in (*foreign, *strays) if not path.exists()] == strays


def test_it_holds_no_client_id_personal_query_or_key(site):
    site.send(searches("lamp", 2), searches("ann@example.org"), searches("4111 1111 1111 1111"))
    rows = rows_of(site.history_location)
    assert [row["query"] for row in rows] == ["lamp", "lamp"]
    assert "visitor" not in str(rows)
    stored = bytes_under(site.history_location) + bytes_under(site.location)
    for secret in TOKEN.encode(), site.history.key, site.history.key.hex().encode():
        assert secret not in stored
    assert site.history_location.stat().st_mode & 0o077 == 0


def test_a_build_counts_one_person_on_five_days_as_one_client(site, tmp_path):
    for day in range(5):
        restarted, stamp = Site(tmp_path), NOW - day * DAY
        restarted.send(searches("lamp lone", 1, timestamp=stamp))
        restarted.send(searches("lamp shared", [day], timestamp=stamp))
    build(Settings(history=site.history_location), site.location)
    assert site.suggest("lamp") == ["lamp shared"]


def test_searches_with_no_client_add_nothing_through_a_build_either(site):
    site.send(anonymous("planted", 1000))
    clear_trends(site.store)
    build(Settings(history=site.history_location), site.location)
    assert site.suggest("plan") == []


def test_the_retention_changes_only_when_it_is_given(site):
    kept = [History(site.history_location, TOKEN, days).retention_days for days in (None, 90, None)]
    assert kept == [30, 90, 90]


def test_another_secret_is_refused(site):
    with pytest.raises(ForetypeError, match="FORETYPE_HISTORY_KEY"):
        History(site.history_location, "another")


def test_a_lost_ledger_is_not_taken_for_a_new_history(site):
    site.send(searches("lamp"))
    (site.history_location / "_ledger.json").unlink()
    with pytest.raises(ForetypeError, match="restore"):
        History(site.history_location, TOKEN)


def test_a_damaged_file_does_not_stop_the_rest(site, tmp_path):
    site.send(searches("lamp", 1))
    files_of(site.history_location)[0].write_bytes(b"rubbish")
    (site.history_location / "_inbox" / new_name()).write_bytes(b"rubbish")
    Site(tmp_path).send(searches("eclipse"))
    assert site.suggest("ecl") == ["eclipse"]


@pytest.mark.parametrize(
    ("store", "history"),
    [("a", "a"), ("a", "a/b"), ("a/b", "a"), ("a", "c/../a/b"), ("s3://b/a", "s3://b/a/h/")],
)
def test_the_history_may_not_overlap_the_store(store, history):
    with pytest.raises(ForetypeError, match="overlaps"):
        history_for(open_store(store), history)


def test_one_worker_rebuilds_in_each_period(site, tmp_path):
    other = History(site.history_location, TOKEN)
    assert not claim_rebuild(site.history, 3600, False, NOW)
    turns = (site.history, 0), (other, 10), (other, 3600), (site.history, 3610)
    claims = [claim_rebuild(history, 3600, True, NOW + later) for history, later in turns]
    assert claims == [True, False, True, False]
