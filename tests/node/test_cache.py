import random
import tracemalloc

import orjson
import pytest

from foretype_node.cache import ENTRY_OVERHEAD, Cache


@pytest.mark.parametrize("reply_size", [30, 400, 5000])
def test_real_memory_stays_within_the_capacity(reply_size):
    capacity = 2_000_000
    noise = random.Random(1).randbytes(reply_size)
    tracemalloc.start()
    try:
        cache = Cache(capacity)
        for number in range(40_000):
            reply = b"r" + noise + b"%d" % number
            cache.put(b"q=%d" % number, reply, False, None)
        used, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert capacity / 2 < used <= capacity
    assert cache.get(b"q=0") is None
    assert cache.get(b"q=39999") == reply


def test_a_sweep_meets_every_older_reply_while_others_come_and_go():
    cache = Cache(10 * (ENTRY_OVERHEAD + 2))
    for number in range(10):
        cache.put(b"%d" % number, b"r", number % 2 == 1, None)
    steps = cache.sweep(lambda key, searched_widely: searched_widely)
    assert [next(steps), next(steps)] == [(b"0", False), (b"1", True)]
    for key in b"a", b"b":  # the second one pushes 2 out
        cache.put(key, b"r", False, None)
    assert sum(evicted for _, evicted in steps) == 4
    assert "".join(key for key in "0123456789ab" if cache.get(key.encode())) == "0468ab"
    assert cache.size == 6 * (ENTRY_OVERHEAD + 2)


def test_a_reply_from_before_a_swap_is_not_taken():
    cache = Cache(10_000)
    cache.owner = "new"
    cache.put(b"a", b"stale", False, "old")
    assert cache.get(b"a") is None


def test_long_replies_are_kept_smaller_and_come_back_whole():
    def reply(number):
        rows = [
            {"text": f"red {number * row}", "kind": "query", "highlights": [[0, 2]]}
            for row in range(10)
        ]
        return b"content-length: 1\r\n\r\n" + orjson.dumps({"suggestions": rows})

    replies = {b"q=%d" % number: reply(number) for number in range(500)}
    cache = Cache(10_000_000)
    for key, each in replies.items():
        cache.put(key, each, False, None)
    assert {key: cache.get(key) for key in replies} == replies
    assert cache.size - 500 * ENTRY_OVERHEAD < sum(map(len, replies.values())) / 3
