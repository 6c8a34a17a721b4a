"""The privacy floor means five people, whatever shape the logs have."""

import random
import shutil
import time
from collections import defaultdict

import pytest

from foretype.errors import ForetypeError
from foretype_builder.live.history import History

LAMP = [("lamp", f"c{n}") for n in range(5)]


@pytest.fixture
def history(tmp_path):
    def history(searches):
        kept = History(tmp_path / "history", "secret")
        kept.receive(
            [(query, hash(who) % 2**64, int(time.time()), None) for query, who in searches]
        )
        kept.commit()
        return tmp_path / "history"

    return history


def test_people_in_both_a_log_and_the_history_count_once(built, write, history):
    searches = LAMP + [("secret", f"c{n}") for n in range(3)]
    log, kept = write([("query", "client_id"), *searches]), history(searches)
    assert built(queries=log, history=kept).texts == ["lamp"]
    assert built(queries=[log, kept / "days"]).texts == ["lamp"]


def test_only_ids_in_columns_of_one_name_add_up(built, write):
    def log(column, clients):
        return write([("query", column), *LAMP, *(("sofa", client) for client in clients)])

    assert built(queries=[log("user_id", "abc"), log("cookie_id", "xyz")]).texts == ["lamp"]
    assert "sofa" in built(queries=[log("user_id", "abc"), log("User ID", "xyz")]).texts


def test_one_id_written_in_several_ways_is_one_person(built, write):
    ids = ["Ann@x.org", "ann@x.org", " ann@x.org", "ANN@X.ORG ", "bo", "cy", "di", "Guest", "NaN"]
    log = write([("query", "email"), *LAMP, *(("secret", each) for each in ids)])
    assert built(queries=log).texts == ["lamp"]


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *((name, "x") for name in ("amplitude_id", "shopperRef", "customer", "Kundennummer")),
        *((name, "x") for name in ("cid", "ip_hash", "context.anonymousId", "account", "id")),
        ("col3", "0b9c4f0e-6a55-4f6e-9d0a-3c1f7a2b8e11"),
        ("source", "192.0.2.7"),
        ("from", "ann@example.org"),
        ("ga", "GA1.2.1234567890.1700000000"),
    ],
)
def test_an_unused_column_that_may_name_people_stops_the_build(built, write, column, cell):
    log = write([("query", column), *[("secret", cell)] * 9])
    with pytest.raises(ForetypeError, match=f"--column client_id={column} if it does"):
        built(queries=log)
    with pytest.raises(ForetypeError, match="5 different clients"):
        built(queries=log, columns=[f"client_id={column}"])
    assert built(queries=log, columns=["client_id="]).texts == ["secret"]


def test_columns_about_other_things_stop_nothing(built, write):
    header = "query,ID,query_id,storeId,user_agent,Device,paid,New users,customer group,uuid_of"
    rows = [f"lamp,{n},7,1,Firefox,mobile,1,3,retail,{n:032x}" for n in range(9)]
    assert built(queries=write("\n".join([header, *rows]))).texts == ["lamp"]


def test_sessions_do_not_stand_in_for_a_column_that_names_people(built, write):
    log = write([("query", "session_id", "shopper"), *(("secret", n, "ann") for n in range(9))])
    with pytest.raises(ForetypeError, match=r"client_id=shopper if .*client_id=session_id if"):
        built(queries=log)


@pytest.mark.parametrize("cell", ["-", "", "NULL"])
def test_an_id_column_with_no_id_stops_the_build(built, write, cell):
    log = write([("query", "user_id"), *[("secret", cell)] * 9])
    with pytest.raises(ForetypeError, match="holds only placeholders"):
        built(queries=log)
    assert built(queries=log, columns=["client_id="]).texts == ["secret"]


def test_one_file_of_a_folder_may_have_no_id(built, write, tmp_path):
    write([("query", "user_id"), *LAMP], "logs/day.csv")
    write([("query", "user_id"), *[("secret", "-")] * 9], "logs/night.csv")
    assert built(queries=tmp_path / "logs").texts == ["lamp"]


def test_a_file_is_read_once_by_whatever_name(built, write, tmp_path):
    log = write("query,count\nlamp,9\nsecret,3\n", "logs/log.csv")
    (tmp_path / "link.csv").symlink_to(log)
    shutil.copy(log, tmp_path / "log (1).csv")
    for again in log, log.parent, tmp_path / "link.csv", tmp_path / "log (1).csv":
        result = built(queries=[log, again])
        assert result.weights == {"lamp": 9}
        assert "read once: 1 file" in str(result.summary)


def test_a_report_s_users_set_the_floor_and_do_not_add_up(built, write):
    rows = [("lamp", 40, 5, "2026-03-09"), ("secret", 12, 1, "2026-03-09"), ("blank", 9, "", "")]
    rows += [("daily", 3, 1, f"2026-03-0{day}") for day in range(1, 10)]
    report = write([("Search term", "Event count", "Total users", "Date"), *rows])
    assert built(queries=report).weights == {"lamp": 40}
    assert len(built(queries=report, columns=["users="]).texts) == 4
    assert built(queries=write("query,users\nlamp,7\nsecret,4\n")).weights == {"lamp": 7}


def test_the_floor_within_tags_equals_brute_force(built, write):
    chance = random.Random(2)
    rows = [
        (f"item{chance.randrange(30):02}", chance.randrange(12), chance.choice("aaabbc"))
        for _ in range(600)
    ]
    people = defaultdict(set)
    for query, client, country in rows:
        people[query, country].add(client)
    expected = {pair for pair, clients in people.items() if len(clients) >= 5}
    assert 20 < len(expected) < len(people) - 20

    result = built(queries=write([("query", "user_id", "country"), *rows]), tags=["country"])
    found = {(q, c) for q, c in people if q in result.suggest(q, filters=[f"country:{c}"])}
    assert found == expected


def test_searches_with_no_id_at_most_double_a_weight(built, write):
    rows = [("lamp", n) for n in range(20)] + [("lamp", "")] * 3
    rows += [("planted", n) for n in range(5)] + [("planted", "")] * 1000
    assert built(queries=write([("query", "user_id"), *rows])).weights == {
        "lamp": 23,
        "planted": 10,
    }
