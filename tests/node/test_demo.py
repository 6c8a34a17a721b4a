import json
import re

import psutil
import pytest

from tests.support.processes import FORETYPE, Server, free_port, is_alive, wait_until

MATCHES = {
    "Later word": "word",
    "Any order": "any-order",
    "Typo": "typo",
    "Synonym": "synonym",
    "Pinned": "pinned",
}
FROM_THE_PAGE = {"sec-fetch-site": "same-origin"}


def demo(folder, *inputs):
    port = free_port()
    command = FORETYPE, "demo", "--port", port, *inputs
    return Server(*command, port=port, env={"TMPDIR": str(folder)})


def examples_that_hold(server):
    examples = server.get("/demo/examples").json["examples"]
    for example in examples:
        rows = server.suggest(example["text"], detail=True, limit=8)
        assert MATCHES.get(example["way"], "start") in [row["match"] for row in rows], example
    return examples


def search(server, body, headers=FROM_THE_PAGE):
    return server.get("/demo/searches", headers, "POST", body).status


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with demo(tmp_path_factory.mktemp("demo")) as server:
        yield server.wait_for()


def test_the_sample_shop_shows_every_way_of_matching_in_every_language(shop):
    shown = {(example["language"], example["way"]) for example in examples_that_hold(shop)}
    languages = "en", "vi", "de", "es", "id", "ja"
    assert shown >= {(language, way) for language in languages for way in ["Start", *MATCHES]}
    texts = re.search(rf"Open http://127.0.0.1:{shop.port}/ and type: (.*)", shop.log)[1]
    assert all(map(shop.suggest, texts.split(", ")))


def test_searches_start_a_trend_and_the_token_stays_on_the_server(shop):
    for _ in range(3):
        assert search(shop, json.dumps({"query": "yellow wellingtons"})) == 202
    wait_until(lambda: shop.suggest("yellow w")[:1] == ["yellow wellingtons"], 60)
    assert shop.get("/demo/trends?q=yellow").json == ["yellow wellingtons"]
    assert shop.get("/demo/trends?q=runn").json == []
    assert search(shop, json.dumps({"query": "ann@mail.example"})) == 422
    [worker] = [
        child for child in psutil.Process(shop.popen.pid).children() if "live" in child.cmdline()
    ]
    served = [shop.get(path).body.decode() for path in ("/", "/demo/page.js", "/demo/examples")]
    assert worker.environ()["FORETYPE_TOKEN"] not in "".join([*served, shop.log])


def test_only_the_page_can_report_a_search_and_only_a_sane_one(shop):
    assert search(shop, '{"query": "tea"}', {"sec-fetch-site": "cross-site"}) == 403
    bodies = "", "[]", '{"query": 7}', json.dumps({"query": "x" * 257}), " " * 5000
    assert {search(shop, body) for body in bodies} == {400}


def test_the_users_own_file_and_a_tidy_ending(tmp_path):
    mine = tmp_path / "mine.csv"
    mine.write_text("text,weight\nteapot,1\ntea towel,2\ncrème fraîche,3\n")
    with demo(tmp_path, "--phrases", mine) as server:
        assert server.wait_for().suggest("te") == ["tea towel", "teapot"]
        assert server.suggest("runn") == []
        ways = [example["way"] for example in examples_that_hold(server)]
        assert ways == ["Start", "Later word", "Any order", "No accents", "Typo"]
        children = psutil.Process(server.popen.pid).children(recursive=True)
        assert server.stop() == 0
        wait_until(lambda: not any(map(is_alive, children)))
    assert list(tmp_path.iterdir()) == [mine]
