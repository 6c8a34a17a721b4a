from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from foretype_builder.live import history
from foretype_builder.live import window as module
from foretype_builder.live.events import Search
from foretype_builder.live.window import Window

WINDOW_SECONDS = 600
START = 1_800_000_000
BATCHES = st.lists(
    st.tuples(
        st.integers(0, 400),
        st.lists(st.tuples(st.sampled_from("aAbc"), st.none() | st.integers(1, 4)), min_size=1),
    ),
    max_size=8,
)


@given(BATCHES)
def test_counts_equal_brute_force(batches):
    window, now, counted = Window(WINDOW_SECONDS), START, []
    for pause, batch in batches:
        now += pause
        window.add(table_of([(query, client, now, None) for query, client in batch]), now)
        counted = [row for row in counted if row[2] > now - WINDOW_SECONDS]
        for query, client in batch:
            if client is None or (query.lower(), client) not in [row[:2] for row in counted]:
                counted.append((query.lower(), client, now))
        expected = defaultdict(lambda: [0, 0])
        for query, client, _ in counted:
            expected[query][client is None] += 1
        found = {b.text.lower(): [b.clients, b.anonymous] for b in window.busiest(1, now)}
        assert found == expected


def table_of(rows):
    return history.table_of([Search(*row) for row in rows])


def test_a_flood_of_distinct_queries_is_bounded_and_hides_no_trend(monkeypatch):
    monkeypatch.setattr(module, "MOST_ROWS", 1000)
    monkeypatch.setattr(module, "SKETCH_BITS", 8)
    window = Window(WINDOW_SECONDS)
    for step in range(30):
        flood = [(f"junk {step} {n}", 99, START, None) for n in range(900)]
        window.add(table_of([("sale", step + 1, START, None), *flood]), START)
    everything = window.busiest(1, START)
    assert everything[0][:2] == ("sale", 30)
    assert everything[0].usual == 0
    assert len(everything) == 1 + 1000


def test_the_spelling_is_that_of_most_clients():
    window = Window(WINDOW_SECONDS)
    rows = [("sALe", None, START, None)] * 50 + [("sALe", 1, START, None)]
    window.add(table_of([*rows, ("Sale", 2, START, None), ("Sale", 3, START, None)]), START)
    assert window.busiest(1, START)[0][:3] == ("Sale", 3, 50)
