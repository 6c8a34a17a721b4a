import time

import pytest

from foretype_builder.live.events import SearchReader, SkippedError

READER = SearchReader(b"key", 30)
NOW = int(time.time())


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        ("shoes", "not a JSON object"),
        ({"query": "shoes"}, "user_query is missing"),
        ({"user_query": 7}, "user_query is missing"),
        ({"user_query": " \u200b"}, "empty"),
        ({"user_query": "a" * 257}, "over 256"),
        ({"user_query": "ann@example.org"}, "personal"),
        ({"user_query": "call ０９１２ ３４５ ６７８"}, "personal"),
        ({"user_query": "ann\u200b@\x00example.org"}, "personal"),
        ({"user_query": "a", "client_id": ["x"]}, "client_id"),
        ({"user_query": "a", "client_id": "x" * 257}, "client_id"),
        ({"user_query": "a", "timestamp": "yesterday"}, "timestamp"),
        ({"user_query": "a", "timestamp": float("nan")}, "timestamp"),
        ({"user_query": "a", "timestamp": {"at": 1}}, "timestamp"),
        ({"user_query": "a", "timestamp": NOW - 30 * 86400}, "retention"),
        ({"user_query": "a", "results": "many"}, "results"),
    ],
)
def test_a_skipped_event_names_its_fault(event, reason):
    with pytest.raises(SkippedError, match=reason):
        READER.read(event)


def test_every_spelling_of_a_time_is_the_same_time():
    moment = NOW - 1000
    utc, east = (time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment + s)) for s in (0, 7200))
    stamps = moment, moment * 1000, str(moment), f"{utc}Z", f"{utc}.250Z", utc, f"{east}+02:00"
    assert {READER.read({"user_query": "a", "timestamp": s}).timestamp for s in stamps} == {moment}


def test_a_time_in_the_future_counts_as_now():
    assert (
        NOW <= READER.read({"user_query": "a", "timestamp": NOW + 10**6}).timestamp <= time.time()
    )


def test_a_client_is_a_hash_that_depends_on_the_key():
    def client(reader, value):
        return reader.read({"user_query": "a", "client_id": value}).client_id

    assert client(READER, 42) == client(READER, "42") != client(READER, "43")
    assert client(READER, "42") != client(SearchReader(b"other", 30), "42")
    placeholders = None, "", "null", "undefined", "-", "N/A", "(not set)"
    assert {client(READER, value) for value in placeholders} == {None}


def test_half_an_emoji_is_dropped_and_the_rest_counts():
    search = READER.read({"user_query": " red\n shoes \ud83d", "client_id": "\ud83d"})
    assert search.query == "red shoes"
