"""Any node answers any call, by asking the shards that it lacks."""

import shutil
import signal

import psutil
import pytest

from foretype import Index
from foretype.store import open_store
from foretype.store.documents import RULES
from foretype_builder.build import build
from foretype_builder.live.changes import publish_changes
from foretype_builder.live.products import Change
from foretype_builder.settings import Settings
from tests.node.clusters import SHOP, TEXTS, Nodes, text_of
from tests.support.processes import Node, suggest_path, wait_until
from tests.support.stores import block, publish

EDITOR = """
pin: {so: [yellow lamp, Summer sale]}
boost: {white kettle: 50}
bury: [red lamp]
synonyms: [[couch, sofa]]
empty: [blue sofa, green lamp]
"""
TYPED = [
    *TEXTS,
    *[
        "",
        "x",
        "so",
        "couch",
        "lamp bl",
        "tshi",
        "t-sh",
        "kuehl",
        "ao th",
        "Áo",
        "茶",
        "らて",
        "운도",
    ],
    *["xettle", "ketlte", "yelow kettel", "zzzzzz"],
]
OPTIONS = [
    {},
    {"limit": 2},
    {"detail": "true", "products": 3},
    {"filter": ["colour:red", "colour:blue"]},
    {"filter": "-colour:green", "detail": "true"},
]


def stocked(store, shards):
    publish(store, SHOP, shards=shards)
    open_store(store).edit(RULES, lambda _: EDITOR.encode())
    block(store, "white sofa")
    return store


def test_every_node_answers_as_one_with_no_shards(tmp_path):
    calls = [suggest_path(text, **options) for text in TYPED for options in OPTIONS]
    with Node(stocked(tmp_path / "whole", 1)) as whole:
        expected = [whole.get(call).json for call in calls]
    assert sum(bool(each["suggestions"]) for each in expected) > 0.8 * len(calls)
    with Nodes(stocked(tmp_path / "store", 3), tmp_path / "shards.yaml", 3, 1) as nodes:
        for node in nodes.start().running():
            for _ in "asked", "cached":
                assert [node.get(call).json for call in calls] == expected
            metrics = node.metrics()
            assert metrics["foretype_cache_hits_total"] >= len(calls)
            assert 0 < metrics["foretype_forwarded_requests_total"] < len(calls)
        assert nodes.total("degraded_answers") == 0


def test_a_node_maps_only_its_shard(nodes):
    def mapped(node):
        [worker] = psutil.Process(node.popen.pid).children()
        return {
            each.path.rpartition(version)[2]
            for each in worker.memory_maps()
            if version in each.path and "/lexicon-0/" not in each.path
        }

    version = open_store(nodes.store).live()
    first, second = map(mapped, nodes.start((0, 0), (1, 0)).running())
    assert len(first) == len(second) > 0
    assert first.isdisjoint(second)
    assert nodes[1, 0].metrics()['foretype_shard{of="2",shard="1"}'] == 1


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_the_other_replica_answers_for_one_that_does_not(nodes, fault):
    asker = nodes.start((0, 0), (1, 0), (1, 1), options=["--cache-mb=0"])[0, 0]
    expected = asker.suggest(text_of(1))
    assert expected == asker.suggest(text_of(1)) != []
    nodes[1, 0].signal_all(fault)
    assert [asker.suggest(text_of(1)) for _ in range(10)] == [expected] * 10


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_with_a_shard_down_only_calls_that_need_it_are_degraded(nodes, fault):
    nodes.start((1, 0))
    asker = nodes.start((0, 0), options=["--shard-timeout=0.3"])[0, 0]
    nodes[1, 0].signal_all(fault)
    for method in "GET", "HEAD":  # the short cut, and the app
        reply = asker.get(suggest_path(text_of(1)), method=method)
        assert (reply.status, reply.headers["foretype-degraded"]) == (200, "1")
        assert (reply.headers["cache-control"], reply.headers["etag"]) == ("no-store", None)
    empty = {"query": text_of(1), "degraded": True, "suggestions": []}
    assert asker.get(suggest_path(text_of(1))).json == empty
    assert "degraded" not in asker.get(suggest_path(text_of(0))).json
    assert asker.get("/readyz").status == 200

    nodes[1, 0].signal_all(signal.SIGCONT)
    nodes.start((1, 1))
    assert wait_until(lambda: asker.suggest(text_of(1)))


def test_a_lagging_shard_neither_mixes_versions_nor_undoes_a_block(nodes, tmp_path):
    stuck = shutil.copytree(nodes.store, tmp_path / "stuck")
    old = open_store(stuck).live()
    nodes.start((1, 0), store=stuck)
    asker = nodes.start((0, 0))[0, 0]
    first, *others = asker.suggest(text_of(1))

    block(nodes.store, first)
    assert wait_until(lambda: asker.suggest(text_of(1)) == others)
    new = publish(nodes.store, [(f"{text} new", *rest) for text, *rest in SHOP], shards=2)
    wait_until(lambda: asker.get(suggest_path(text_of(0))).version == new)
    for text in text_of(1), "xettle":  # a typo needs both shards
        reply = asker.get(suggest_path(text))
        assert (reply.version, reply.headers["foretype-degraded"]) == (old, None)
        assert reply.json["suggestions"]
        assert not [each for each in reply.json["suggestions"] if "new" in each or each == first]

    nodes[1, 0].signal_all(signal.SIGKILL)
    nodes.start((1, 1))
    assert wait_until(
        lambda: asker.get(suggest_path("xettle")).json["suggestions"][0][-3:] == "new"
    )


def test_a_lagging_shard_shows_no_title_of_a_blocked_brand_or_recalled_colour(tmp_path):
    word, export = f"{text_of(1)}a", tmp_path / "products.csv"
    export.write_text(
        f"id,name,brand,sales\n1,{word} Kettle,Acme,1\n2,{word} Toaster,Crane,1\n"
        f"3,{word} Rug,Acme,1\n4,{word} Rug,Crane,1\n5,{word} Mug,Acme,1\n6,{word} Mug,Acme,1\n"
        f"7,{word} Shirt - Red,Crane,9\n8,{word} Shirt - Blue,Crane,1\n"
    )
    store = tmp_path / "store"
    build(Settings(catalog=[export], without=["leads", "completions"]), store, shards=2)
    with Nodes(store, tmp_path / "shards.yaml") as nodes:
        nodes.start((1, 0), store=shutil.copytree(store, tmp_path / "stuck"))
        asker = nodes.start((0, 0))[0, 0]

        def things():
            return {text.split()[1] for text in asker.suggest(word)}

        assert things() == {"Kettle", "Toaster", "Rug", "Mug", "Shirt"}
        block(store, "acme")
        wait_until(lambda: things() == {"Toaster", "Rug", "Shirt"})
        publish_changes(open_store(store), Index.open(store), [Change("7")])
        wait_until(lambda: things() == {"Toaster", "Rug"})
        assert {text.split()[1] for text in Index.open(store).suggest(word)} == things()


def test_a_version_for_another_shard_count_is_refused(nodes):
    node = nodes.start((0, 0))[0, 0]
    old = node.get(suggest_path(text_of(0))).version
    publish(nodes.store, SHOP, shards=3)
    wait_until(lambda: "built for a shard count of 3" in node.log)
    assert node.get(suggest_path(text_of(0))).version == old
