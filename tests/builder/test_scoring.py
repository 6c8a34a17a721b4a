import random
from collections import Counter, defaultdict
from datetime import date, timedelta

import pytest

from foretype.errors import ForetypeError

NEWEST = date(2020, 3, 31)


def ago(days):
    return NEWEST - timedelta(days)


def dated(*rows):
    return [("query", "count", "day"), *rows]


def test_counts_decay_from_the_newest_day_of_an_old_export(built, write):
    log = write(
        dated(("old", 1000, ago(14)), ("new", 400, ago(1)), ("now", 300, ago(0)), ("x", 9, ago(30)))
    )
    weights = built(queries=log).weights
    assert list(weights) == ["new", "now", "old"]
    assert list(weights.values()) == pytest.approx([362.3, 300, 250], abs=0.05)
    assert built(queries=log, half_life=14, window=31).texts == ["old", "new", "now", "x"]


def beside_a_steady_query(counts):
    rows = [("sofa", 1000, ago(age)) for age in range(30)]
    return dated(*rows, *(("solar", n, ago(age)) for age, n in enumerate(reversed(counts))))


def test_a_surge_is_weighed_by_its_newest_day(built, write):
    log = write(beside_a_steady_query([10, 100, 500, 2500]))
    plain, result = built(queries=log, half_life=7).weights, built(queries=log)
    assert [*plain] == ["sofa", "solar"]
    share = (2500 - 2 * 50) / 3500
    assert result.weights == pytest.approx(plain | {"solar": share * sum(plain.values())})
    assert "1 surge" in str(result.summary)


@pytest.mark.parametrize(
    "counts", [[2500], [10, 10, 10, 2500], [10, 500, 2500, 2400], [1, 2, 3, 4], [*range(900, 930)]]
)
def test_one_busy_day_chance_or_slow_growth_is_no_surge(built, write, counts):
    log = write(beside_a_steady_query(counts))
    assert built(queries=log).weights == built(queries=log, half_life=7).weights


def test_one_client_makes_no_surge(built, write):
    rows = [("sofa", 1, ago(age), f"c{n}") for age in range(30) for n in range(50)]
    rows += [("solar", 1, ago(3), f"c{n}") for n in range(5)]
    rows += [("solar", 10 ** (4 - age), ago(age), "bot") for age in range(3)]
    log = write([("query", "count", "day", "client_id"), *rows])
    assert built(queries=log).weights == built(queries=log, half_life=7).weights


@pytest.mark.parametrize("stray", ["2099-01-01", "2024-06-01"])
def test_a_row_far_in_the_future_ages_nothing(built, write, stray):
    log = write(dated(("lamp", 100, ago(7)), ("sofa", 60, ago(0)), ("clock", 9, stray)))
    result = built(queries=log)
    assert result.weights == {"sofa": 60, "lamp": 50, "clock": 9}
    assert "counted as new" in str(result.summary)


def test_one_row_some_months_late_ages_nothing(built, write):
    log = write(dated(*(("lamp", 9, ago(n)) for n in range(5)), ("clock", 9, ago(-100))))
    assert built(queries=log).texts == ["lamp", "clock"]


@pytest.mark.parametrize(
    "months",
    [
        ("2020-01", "2020-04", "2020-07"),
        ("2020-01-15", "2020-02-15", "2020-03-15"),
        ("2020-01-31", "2020-02-29", "2020-03-31"),
    ],
)
def test_monthly_totals_however_they_are_dated(built, write, months):
    log = write(dated(*zip(["forms", "rates", "fees"], [900, 90, 9], months, strict=True)))
    assert built(queries=log).texts == ["forms", "rates", "fees"]


def test_undated_rows_count_as_new(built, write, log):
    logs = [write(dated(("lamp", 100, ago(7)), ("sofa", 9, ago(0)), ("rug", 8, ""))), log({"x": 7})]
    assert built(queries=logs).weights == {"lamp": 50, "sofa": 9, "rug": 8, "x": 7}


def test_monthly_totals_keep_more_than_their_last_month(built, write):
    log = write(dated(("forms", 900, "Jul-13"), ("rates", 50, "Mar-14"), ("fees", 40, "Apr-14")))
    assert built(queries=log).texts[0] == "forms"
    assert built(queries=log, window=30).texts == ["fees"]


def test_an_input_wholly_outside_the_window_stops_the_build(built, write):
    logs = [write(dated(("lamp", 9, ago(0)))), write(dated(("sofa", 9, ago(99))), "old.csv")]
    with pytest.raises(ForetypeError, match=r"old\.csv ends on 2019-12-23.*--window"):
        built(queries=logs)


def test_spellings_add_up_and_the_heaviest_shows(built, log):
    counts = {"iPhone": 4, "iphone ": 2, "ＩＰＨＯＮＥ": 1, "hoà": 3, "hòa": 4}
    assert built(queries=log(counts)).weights == {"hòa": 7, "iPhone": 7}


def test_scores_and_the_floor_equal_brute_force(built, write):
    chance = random.Random(3)
    rows = [
        (
            chance.choice([str.upper, str.lower])(f"item {int(chance.paretovariate(0.5)) % 300}"),
            f"client-{chance.randrange(9)}",
            chance.randrange(40),
        )
        for _ in range(4000)
    ]
    weights, clients = Counter(), defaultdict(set)
    for query, client, age in {(query.lower(), *rest) for query, *rest in rows}:
        if age < 30:
            weights[query] += 0.5 ** (age / 7)
            clients[query].add(client)
    expected = {query: weight for query, weight in weights.items() if len(clients[query]) >= 5}
    assert 10 < len(expected) < len(weights)

    log = write([("query", "client_id", "date"), *((q, c, ago(age)) for q, c, age in rows)])
    found = {
        query.lower(): weight for query, weight in built(queries=log, window=30).weights.items()
    }
    assert found == pytest.approx(expected, rel=1e-5)


def test_a_small_log_keeps_a_query_that_reached_the_floor_slowly(built, write):
    ages = 0, 14, 28, 42, 70
    rows = [("slow", 1, ago(age)) for age in ages] + [("gone", 99, ago(35)), ("lamp", 9, ago(0))]
    log = write(dated(*rows, ("rare", 4, ago(0)), ("rare", 9, ago(90))))
    slow = sum(0.5 ** (age / 7) for age in ages)
    assert built(queries=log).weights == pytest.approx({"lamp": 9, "slow": slow})
    assert built(queries=log, window=30).texts == ["lamp"]


def test_clicks_and_orders_raise_a_query_and_leave_the_floor_alone(built, write):
    log = write(
        "query,searches,clicks,orders\n"
        "ignored,12,0,\nclicked,10,5,0\nbought,10,5,2\nmashed,5,9000,0\nprivate,4,900,900\n"
    )
    expected = {"bought": 23, "clicked": 15, "ignored": 12, "mashed": 10}
    assert built(queries=log).weights == pytest.approx(expected)


def test_a_client_s_clicks_count_once_a_day(built, write):
    rows = [("lamp", f"client-{n}", 0) for n in range(5)] + [("lamp", "client-0", 1)] * 50
    assert built(queries=write([("query", "client_id", "clicks"), *rows])).weights == {"lamp": 6}
