import threading
from concurrent.futures import wait

from foretype_console.store_view import Latest


def test_a_result_for_an_earlier_state_of_the_store_is_not_final(monkeypatch):
    latest, may_end = Latest(), threading.Event()
    assert latest.get("before", lambda: may_end.wait() and "old") == (None, True)

    def end_and_wait(futures, seconds):
        may_end.set()
        return wait(futures)

    monkeypatch.setattr("foretype_console.store_view.wait", end_and_wait)
    assert latest.get("after", lambda: "new") == ("old", True)
    assert latest.get("after", lambda: "new") == ("new", False)
