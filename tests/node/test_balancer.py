"""Real HAProxy in front of real nodes, with visitors typing all the while."""

import signal
from contextlib import contextmanager
from unicodedata import normalize

from foretype.store import open_store
from foretype_builder.publishing.rollback import roll_back
from tests.node.clusters import SHOP, TEXTS, Balancer, Nodes, text_of
from tests.support.processes import Visitors, suggest_path, wait_until
from tests.support.stores import publish

WORDS = {
    "English": "Running shoes, iPhone 15, a t, 4K TV, it's, C++, x&y, 🎁 box",
    "Vietnamese": "Áo thun, ĐẦM, điện thoại, ốp lưng, Ưu đãi, sữa, ô tô, giày, bút, hộp quà",
    "Japanese": "抹茶, かめら, カメラ, ガス, ｶﾒﾗ, ぱん, 運動靴, ＵＳＢ, 東京, りんご",
    "Korean": "운동화, 가방, 닭, 의자, 책상",
    "Thai": "รองเท้า, กระเป๋า, เสื้อ, บ้าน",
    "Others": "Обувь, ёлка, Ώρα, أحذية, किताब, Straße, Æble, Łódź, İstanbul",
}


@contextmanager
def no_request_fails(balancer, texts=(*TEXTS, "xettle")):
    with Visitors(balancer.port, texts, connections=3, pause=0.001) as visitors:
        visitors.wait_for_more()
        yield visitors
        visitors.wait_for_more()
    assert not visitors.failures
    answers = {seen for connection in visitors.seen for seen in connection}
    assert all(seen.suggestions for seen in answers)
    assert len(answers) == len({(seen.text, seen.version) for seen in answers})


def wait_for_calls(node):
    def calls():
        return node.metrics()['foretype_requests_total{status="200"}']

    before = calls()
    wait_until(lambda: calls() > before)


def test_calls_in_every_script_go_straight_to_their_shard(tmp_path):
    words = {script: texts.split(", ") for script, texts in WORDS.items()}
    phrases = [(word, 1) for each in (*words.values(), ["t-shirt", "3.5mm"]) for word in each]
    publish(tmp_path / "store", phrases, shards=3)
    nodes = Nodes(tmp_path / "store", tmp_path / "shards.yaml", 3, 1)
    with nodes, Balancer(nodes.start()) as balancer:
        for script, each in words.items():
            typed = [word[:length] for word in each for length in range(3, len(word) + 1)]
            before = nodes.total("forwarded_requests")
            assert all(balancer.suggest(text) for text in typed)
            # Another form of a word may start otherwise, as `4 k` for `4k` does.
            assert nodes.total("forwarded_requests") - before <= 0.1 * len(typed), script
        # What the balancer cannot work out takes one more hop.
        for text in normalize("NFD", "Áo th"), "  áo", "\u200báo":
            assert balancer.suggest(text) == ["Áo thun"]
        assert balancer.suggest("t-s") + balancer.suggest("3.5") == ["t-shirt", "3.5mm"]
        for query in "", "?q=%", "?q=%ff", "?q=%00", "?limit=1&q=%C3%A1o;":
            path = "/api/v1/autocomplete" + query
            assert balancer.get(path).body == nodes[0, 0].get(path).body
        assert balancer.get("/metrics").status == balancer.get("/%6detrics").status == 404


def test_a_replica_is_killed_and_another_frozen(nodes):
    nodes.start(options=["--cache-mb=0"])
    with Balancer(nodes) as balancer, no_request_fails(balancer) as visitors:
        for node in nodes.running():
            wait_for_calls(node)
        nodes[0, 0].signal_all(signal.SIGKILL)
        visitors.wait_for_more()
        nodes[1, 1].signal_all(signal.SIGSTOP)
        visitors.wait_for_more(200)
        nodes[1, 1].signal_all(signal.SIGCONT)
        wait_for_calls(nodes[1, 1])


def test_a_late_joiner_a_rolling_restart_a_push_and_a_rollback(nodes):
    first = open_store(nodes.store).live()
    nodes.start(*nodes.places[:3], options=["--drain-seconds=1"])
    with Balancer(nodes) as balancer, no_request_fails(balancer) as visitors:
        wait_for_calls(nodes.start((1, 1))[1, 1])
        for place in (0, 0), (0, 1), (1, 0):
            assert nodes[place].stop() == 0
            wait_for_calls(nodes.start(place)[place])

        second = publish(nodes.store, [(f"{text} new", *rest) for text, *rest in SHOP], shards=2)
        nodes.wait_for_version(second)
        visitors.wait_for_version(second)
        roll_back(open_store(nodes.store))
        nodes.wait_for_version(first)
        visitors.wait_for_version(first)
    for seen in {seen for connection in visitors.seen for seen in connection}:
        assert {text.endswith(" new") for text in seen.suggestions} == {seen.version == second}


def test_from_two_shards_to_three_while_serving(nodes, tmp_path):
    with Nodes(nodes.store, tmp_path / "three.yaml", 3, 1) as three:
        nodes.start((0, 0), (1, 0), options=["--drain-seconds=0"])
        with Balancer(nodes) as balancer, no_request_fails(balancer) as visitors:
            three.start(ready=False)
            version = publish(nodes.store, SHOP, shards=3)
            for node in three.running():
                node.wait_for("/readyz")
            visitors.wait_for_more()
            balancer.switch_to(three)
            visitors.wait_for_version(version)
            assert [node.stop() for node in nodes.running()] == [0, 0]
    assert [len(versions) for versions in visitors.versions()] == [2] * 3


def test_a_whole_shard_goes_down_and_comes_back(nodes):
    with Balancer(nodes.start()) as balancer, no_request_fails(balancer, [text_of(0)]):
        for replica in 0, 1:
            nodes[1, replica].signal_all(signal.SIGKILL)
            nodes[1, replica].popen.wait()
        for _ in range(20):
            reply = balancer.get(suggest_path(text_of(1)))
            assert (reply.status, reply.headers["foretype-degraded"]) == (200, "1")
        assert balancer.get("/readyz").status == 200
        nodes.start((1, 1))
        assert wait_until(lambda: balancer.suggest(text_of(1)))


def test_a_frozen_shard_costs_a_call_one_try(nodes):
    nodes.start(options=["--shard-timeout=1"])
    with Balancer(nodes) as balancer:
        for replica in 0, 1:
            nodes[1, replica].signal_all(signal.SIGSTOP)
        reply = balancer.get(suggest_path(text_of(1)))
        assert (reply.status, reply.headers["foretype-degraded"]) == (200, "1")
        assert int(reply.headers["retries"]) == 1
        assert balancer.get(suggest_path(text_of(1))).headers["retries"] == "0"
        nodes[1, 0].signal_all(signal.SIGCONT)
        assert wait_until(lambda: balancer.suggest(text_of(1)))


def test_a_cluster_that_fails_every_quick_check_is_still_asked(nodes):
    with Balancer(nodes.start((0, 0), (1, 0))) as balancer, no_request_fails(balancer):
        for node in nodes.running():
            node.signal_all(signal.SIGSTOP)
        wait_until(lambda: "backend 'any' has no server available" in balancer.log)
        for node in nodes.running():
            node.signal_all(signal.SIGCONT)
