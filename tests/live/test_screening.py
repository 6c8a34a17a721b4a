"""Builds and trends run one list of rules, and a version remembers how it was screened."""

import time
from dataclasses import replace
from functools import partial

import pytest

from foretype import Index
from foretype.errors import ForetypeError
from foretype.snapshot.manifest import MANIFEST_NAME
from foretype.store import open_store
from foretype.store.versions import version_key
from foretype_builder.build import build
from foretype_builder.live.rebuilding import check_sources
from foretype_builder.live.trends import clear_trends, read_trends, resume_trends
from foretype_builder.logs.screening import RULES
from foretype_builder.publishing.publish import publish
from foretype_builder.publishing.repair import Repair
from foretype_builder.publishing.rollback import roll_back
from foretype_builder.settings import Settings
from tests.live.site import Site, anonymous, bytes_under, searches
from tests.support.stores import block

CATALOG = """id,name,status
1,Zephyr Lamp X9,draft
2,Leather Sofa,draft
3,Oslo Leather Sofa,active
4,Lipstick (Nude),active
5,Glass Kettle,active
6,Đèn Bàn Sao-Mai,draft
7,Oak Table,archived
8,Oak Dining Table,active
9,Phone 16,draft
10,Phone 15 16 GB,active
11,Helmet,draft
12,星空投影台灯,draft
13,Marker 4006381333931,active
14,Pen 7612345678917,draft
"""
REFUSED = {
    "personal": ["ann@example.org", "7612345678917"],
    "placeholder": ["(not set)"],
    "spam": ["kettle' AND 1=1--", "%3Cscript%3E"],
    "offensive": ["nude porn", "free p o r n"],
    "blocklist": ["recalled toy", "reсalled doll"],
    "withdrawn": ["glass kettle", "kettles glass"],
    "unpublished": [
        "zephyr lamp x9",
        "x9 lamps zephyr",
        "den ban sao mai",
        "phone 16",
        "星空投影台灯",
    ],
    "policy": ["rival shop"],
}
"""A new rule needs its samples here."""
PASSED = ["leather sofa", "oak table", "nude gloss", "helmet", "garden hose", "4006381333931"]


def allow(queries):
    return ["rival" not in query for query in queries]


def trends_of(site):
    return {trend["text"] for trend in read_trends(site.store).trends(time.time())}


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return [path]


def log_of(folder, counts):
    rows = "".join(f"{query}\t{count}\n" for query, count in counts.items())
    return written(folder / "log.tsv", f"query\tcount\n{rows}")


def test_a_build_and_trends_refuse_the_same_queries(tmp_path):
    assert {*REFUSED} == {rule.name for rule in RULES}
    refused = [query for queries in REFUSED.values() for query in queries]
    settings = Settings(catalog=written(tmp_path / "products.csv", CATALOG), policy=allow)
    site = Site(tmp_path, policy=allow)
    build(settings, site.location)
    block(site.location, "recalled")
    site.change({"id": "5", "deleted": True})
    site.send(*map(searches, refused + PASSED))
    assert trends_of(site) == {*PASSED}
    assert b"ephyr" not in bytes_under(site.location)

    log = log_of(tmp_path, dict.fromkeys(refused + PASSED, 9))
    summary = build(replace(settings, queries=log), site.location)
    index = Index.open(site.location)
    assert [query for query in refused + PASSED if index.weight_of(query)] == PASSED
    removed = +summary.account.inputs["queries"].removed
    assert removed == {rule.reason: len(REFUSED[rule.name]) for rule in RULES}


def test_an_escaped_search_counts_for_the_plain_one(site):
    site.send(searches("garden%20hose", range(6)), searches("garden hose", range(6, 12)))
    assert trends_of(site) == {"garden hose"}


def test_a_draft_that_is_launched_may_trend(site, tmp_path):
    build(Settings(catalog=written(tmp_path / "products.csv", CATALOG)), site.location)
    site.send(searches("zephyr lamp x9"))
    assert trends_of(site) == set()
    site.change({"id": "1", "name": "Zephyr Lamp X9"})
    site.tick()
    assert trends_of(site) == {"zephyr lamp x9"}


each_safeguard = pytest.mark.parametrize(
    ("name", "strict", "option"),
    [
        ("policy", {"policy": allow}, "--policy test_screening.py:allow"),
        ("floor", {"min_searches": 20}, "--min-searches 20"),
        ("language", {"languages": ["french"]}, "--language french"),
    ],
)


@each_safeguard
def test_a_safeguard_holds_until_it_is_given_up(site, tmp_path, name, strict, option):
    lax = Settings(queries=log_of(tmp_path, {"lamp": 50, "rival": 9}))
    build(replace(lax, **strict), site.location)
    before = site.store.state()
    others = {"policy", "floor", "language"} - {name}
    with pytest.raises(ForetypeError, match=f"{option}, .* --give-up {name}$"):
        build(lax, site.location, force=True, give_up=others)
    with pytest.raises(ForetypeError, match=option):
        check_sources(site.store, lax)
    assert site.store.state() == before
    build(lax, site.location, give_up=[name])
    build(lax, site.location)
    assert site.suggest("riv") == ["rival"]


def test_a_rebuild_needs_the_same_tags_and_the_markets(site, tmp_path):
    log = written(tmp_path / "log.csv", "query,count,Shop Area,size,country\nlamp,9,home,s,de\n")
    settings = Settings(queries=log, tags=["Shop Area"], market="country")
    build(settings, site.location)
    check_sources(site.store, settings)
    with pytest.raises(ForetypeError, match="built with: --tag for shop_area, --market"):
        check_sources(site.store, replace(settings, tags=["size"], market=None))


@each_safeguard
@pytest.mark.parametrize("way", ["rollback", "publish", "promote"])
def test_no_stored_version_drops_a_safeguard_unasked(site, tmp_path, way, name, strict, option):
    lax = Settings(queries=log_of(tmp_path, {"lamp": 50, "rival": 9}))
    source = tmp_path / "staging" if way == "promote" else site.location
    version = build(lax, source, publish=way != "publish").manifest.version
    screened = build(replace(lax, **strict), site.location).manifest.version
    if way == "rollback":
        go = partial(roll_back, site.store)
    else:
        go = partial(publish, site.store, version, source=open_store(source), force=True)
    with pytest.raises(ForetypeError, match=f"(?s){option}.* {version} .*--give-up {name}`"):
        go()
    assert (site.store.live(), site.store.state().held) == (screened, False)
    go(give_up=[name])
    assert site.suggest("riv") == ["rival"]


def test_a_build_that_was_overtaken_by_a_stricter_one_is_refused(site, tmp_path):
    lax = Settings(queries=log_of(tmp_path, {"lamp": 50, "rival": 9}))

    def overtake(stage):
        if stage == "Checking and storing":
            build(replace(lax, policy=allow), site.location)

    assert "--give-up policy" in str(build(lax, site.location, progress=overtake).refusal)
    assert site.suggest("riv") == []


def test_a_damaged_live_version_does_not_end_its_safeguards(site, tmp_path):
    lax = Settings(queries=log_of(tmp_path, {"lamp": 50, "rival": 9}))
    for _ in range(2):
        build(replace(lax, policy=allow), site.location)
    site.store.objects.write(version_key(site.store.live(), MANIFEST_NAME), b"garbage")
    assert "--give-up policy" in str(build(lax, site.location).refusal)
    roll_back(site.store)
    assert (site.suggest("la"), site.suggest("riv")) == (["lamp"], [])


def test_another_policy_does_not_stand_in(site, tmp_path):
    settings = Settings(queries=log_of(tmp_path, {"lamp": 50}), policy=allow)
    build(settings, site.location)
    with pytest.raises(ForetypeError, match="--give-up policy"):
        build(replace(settings, policy=lambda texts: [True] * len(texts)), site.location)


def test_a_worker_without_the_policy_makes_no_trend(site, tmp_path):
    build(Settings(queries=log_of(tmp_path, {"lamp": 50}), policy=allow), site.location)
    with pytest.raises(ForetypeError, match=r"--policy test_screening\.py:allow"):
        site.send(searches("rival shop"))
    assert trends_of(site) == set()


@pytest.mark.parametrize("poor", ["iphon", "iphnoe", "iphone ca", "bank ofamerica"])
@pytest.mark.parametrize("weight", [1000, 50])
def test_a_poor_spelling_never_trends_above_the_good_one(site, tmp_path, poor, weight):
    good = ["iphone", "iphone case", "bank of america"]
    log = log_of(tmp_path, {"lamp": 5000} | dict.fromkeys(good, weight))
    build(Settings(queries=log), site.location)
    site.send(searches(poor))
    assert site.suggest(poor[:3])[0] in good
    assert trends_of(site) == (set() if weight == 1000 else {poor})


def test_refused_queries_push_no_trend_down(site, tmp_path):
    log = log_of(tmp_path, {"red shoes": 900, "red socks": 90, "red scarf": 9})
    build(Settings(queries=log), site.location)
    site.send(searches("red kite"), *(searches(f"<script>{n}", 30) for n in range(5)))
    assert site.suggest("red")[:2] == ["red kite", "red shoes"]


def test_a_rare_spelling_of_a_trend_is_no_trend(site):
    site.send(searches("eclipse", 300), searches("eclips"), searches("eclispe"), searches("echo"))
    assert trends_of(site) == {"eclipse", "echo"}


def test_a_word_in_use_is_no_fragment(site, tmp_path):
    build(Settings(queries=log_of(tmp_path, {"planet": 900, "plane tickets": 9})), site.location)
    site.send(searches("plane"))
    assert site.suggest("pla")[0] == "plane"


@pytest.mark.parametrize("clients", [0, 6])
def test_searches_with_no_id_at_most_double_a_published_phrase(site, tmp_path, clients):
    build(Settings(queries=log_of(tmp_path, {"red shoes": 900, "red rash": 6})), site.location)
    site.send(anonymous("red rash", 1000), searches("red rash", clients))
    found = Index.open(site.location).explain("red")
    assert [(each.text, each.score) for each in found] == [("red shoes", 900), ("red rash", 12)]


def test_cleared_searches_stay_out_of_later_builds(site):
    def weights():
        build(Settings(history=site.history_location), site.location)
        return dict(Index.open(site.location).snapshot.popular(9))

    now = time.time()
    site.send(searches("lamp", 7, timestamp=now - 3600), searches("rug", 6))
    site.send(searches("lamp", range(100, 200)), searches("Planted Offer", 50))
    site.send(anonymous("planted offer", 1000), searches("planted-offer", 7))
    site.tick(later=30)
    assert trends_of(site) == {"lamp", "Planted Offer"}
    for command in clear_trends, resume_trends, clear_trends, resume_trends:
        command(site.store)
    assert b"lanted" not in site.store.document("trends")
    assert weights().keys() == {"lamp", "rug"}
    assert weights()["lamp"] <= 7

    site.history.receive([("planted offer", n, int(now) + 60, None) for n in range(1, 6)])
    site.history.commit()
    assert weights()["planted offer"] == 5


@pytest.mark.parametrize("mend", [clear_trends, lambda store: Repair(store).run()])
def test_a_clearing_outlasts_a_damaged_document(site, mend):
    site.send(searches("planted"))
    clear_trends(site.store)
    resume_trends(site.store)
    site.store.objects.write(site.store.state().documents["trends"].key, b"garbage")
    settings = Settings(history=site.history_location)
    with pytest.raises(ForetypeError, match="foretype repair"):
        build(settings, site.location)
    mend(site.store)
    assert build(settings, site.location).manifest.phrases == 0


def test_a_clearing_reaches_back_to_the_start_of_a_long_trend(site):
    for age in range(1500, 0, -50):
        moment = int(time.time()) - age
        clients = range(1, int(12 * 1.2 ** ((1500 - age) / 50)))  # ever more, to stay a trend
        site.history.receive([("planted", 10_000 * age + n, moment, None) for n in clients])
        site.tick(later=-age)
    clear_trends(site.store)
    assert build(Settings(history=site.history_location), site.location).manifest.phrases == 0
