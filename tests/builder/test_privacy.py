from functools import partial
from random import Random

import pytest

from foretype.errors import ForetypeError
from foretype_builder.logs.privacy import is_personal

PERSONAL = """
    ann.lee@example.org | order ann@163.com | ann @ example . com | ann＠example.org | ann@gmail
    ann at example dot com | ann%40example.org | 0912345678 | 091 234 5678 | +84 91 234 5678
    (415) 555-2671 | 415.555.2671 | 1-800-555-2020 | 555-1234 | 06 12 34 56 78 | 612 345 678
    090-1234-5678 | ０９０１２３４５６７８ | ٠٩١٢٣٤٥٦٧٨ | +49 30 901820 | 98765 43210 | 9123 4567
    iphone 13 0912345678 | tel0912345678 | call 5551234 | 4111 1111 1111 1111 | 4111111111111111
    5500-0000-0000-0004 | 4000 0000 0000 0002 | 3782 822463 10005 | 078-05-1120 | 123 45 6789
    001099012345 | 123.456.789-09 | 12345678Z | QQ 12 34 56 C | S1234567D | RSSMRA85T10A562S
    DE89 3704 0044 0532 0130 00 | 11010519491231002X | 2345 6789 0123 | 0912\u200b345\u200b678
    612 34 56 78 | 91 123 45 67 | 912 34 567 | 532 123 45 60 | 55 1234 5670 | 090ー1234ー5678
    415+555+2671 | 415%20555%202671 | 12.345.678-Z | 12345678 z | 27.345.678 | passport B1234567
    RSS MRA 85T10 A562S | 123 456 789
"""
PUBLIC = """
    iphone 15 pro max 256gb | rtx 4090 | calendar 2027 | 2023-2024 | 2020 2021 2022 | 205/55 r16
    1920x1080 | 3840 2160 144hz | sm-g991b | B08N5WRWNW | lego 75192 | wh-1000xm5 | i9-13900k
    size 38 39 40 41 42 | 128 256 512 gb | 4k@60hz | rtx 3060 3070 3080 | 10000mah | 3.5mm
    9780143127741 | 1.000.000 | galaxy s24 2024 256 | 120 x 60 x 75 cm | look at me | 500-1000
    ddr5 6000 32 2x16 | levis 501 32 34 | ryzen 7 7800x3d | 2026-03-04 | 100 000 000
    peugeot 3008 2019 | f150 2015 2016 2017 2018 | iso 9001 2015 | 256 512 1024 | tv 55 65 75 85
    nike 315122-111 | ddr4 3200 16 32 | 12.990.000
"""


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(" | ")]


@pytest.mark.parametrize("text", cases(PERSONAL))
def test_personal_data_is_recognised(text):
    assert is_personal(text)


@pytest.mark.parametrize("text", cases(PUBLIC))
def test_model_numbers_years_and_sizes_are_not(text):
    assert not is_personal(text)


@pytest.mark.parametrize(
    "shape", ["6## ## ## ##", "9# ### ## ##", "5## ### ## ##", "55 #### ####", "1#.###.###-#"]
)
def test_few_numbers_of_a_usual_shape_pass_for_sizes(shape):
    digit = partial(Random(0).choice, "0123456789")
    numbers = ["".join(digit() if c == "#" else c for c in shape) for _ in range(1000)]
    assert sum(map(is_personal, numbers)) >= 970


def test_nothing_dropped_and_no_client_id_reaches_the_store(built, write):
    rows = [(query, f"visitor-{n}") for n in range(5) for query in ("lamp", "zedekiah@example.org")]
    rows += [("planted", "visitor-0")] * 1000 + [("planted", "")] * 9
    rows += [("seldom", f"visitor-{n}") for n in range(4)]
    result = built(queries=write([("query", "client_id"), *rows]))
    assert result.weights == {"lamp": 5}
    stored = b"".join(path.read_bytes() for path in result.store.rglob("*") if path.is_file())
    assert b"lamp" in stored
    for secret in (b"visitor", b"zedekiah", b"planted", b"seldom"):
        assert secret not in stored


def test_one_client_on_five_days_is_one_client(built, write):
    log = write([("q", "user_id", "date"), *(("lamp", 7, f"2026-03-0{n}") for n in range(1, 7))])
    with pytest.raises(ForetypeError, match=r"5 different clients.*--min-searches"):
        built(queries=log)
    assert built(queries=log, min_searches=1).texts == ["lamp"]


@pytest.mark.parametrize("column", ["email", "Username", "remote_addr"])
def test_other_names_of_a_client_count_for_the_floor(built, write, column):
    with pytest.raises(ForetypeError, match="5 different clients"):
        built(queries=write([("query", column), *[("lamp", "ann")] * 9]))


def test_a_placeholder_is_no_client(built, write):
    rows = [("lamp", n) for n in range(5)] + [("lamp", "-")] * 9
    rows += [("planted", name) for name in ("7", "-", "undefined", "(not set)", "None", "N/A")]
    assert built(queries=write([("query", "user_id"), *rows])).weights == {"lamp": 10}


@pytest.mark.parametrize("column", ["user_id", "session_id", "ip", "email"])
def test_client_ids_cannot_become_tags(built, write, column):
    log = write("query,user_id,session_id,ip,email\nlamp,7,s1,192.0.2.1,ann@example.org\n")
    with pytest.raises(ForetypeError, match="never published"):
        built(queries=log, tags=[column])


def test_a_number_that_the_catalogue_holds_is_no_personal_data(built, write, log):
    catalog = write(
        "id,name,gtin,mpn,status\n"
        "1,Marker pen 12 4006381333931,,,active\n"
        "2,Brake pad,036000291452,0 986 494 104,active\n"
        "2,,5012345678900.0,,\n"
        '2,,"5,012,345,678,917",,\n'
        "3,Next year's pad,7612345678917,,draft\n"
        "3,,7612345678924,,\n"
        "4,Ask ann@example.org,,XXX-1,active\n"
    )
    held = ["4006381333931", "0036000291452", "pad 0986494104", "0 986 494 104", "5012345678900"]
    held += ["5012345678917"]
    others = ["7612345678917", "7612345678924", "4006381333", "4006381333931 or 0912345678"]
    others += ["ann@example.org", "xxx"]
    queries = log(dict.fromkeys(held + others, 9))
    assert set(built(queries=queries, catalog=catalog).texts) & {*held, *others} == set(held)


def test_a_curated_list_has_no_floor_and_no_screening(built, write):
    texts = ["help@example.org", "iphnoe", "iphone", "porn"]
    assert built(phrases=write("\n".join(texts), "a.txt")).texts == texts


def test_offensive_queries_are_dropped_and_look_alikes_are_not(built, log):
    bad = ["free PORN", "fuck", "arsch", "puta madre", "色情电影", "blow-job"]
    good = ["essex", "cúm", "crop top", "café con leche", "zapato negro", "女性", "size 31", "sega"]
    queries = log(dict.fromkeys(bad + good, 9))
    assert set(built(queries=queries).texts) == set(good)
    assert set(built(queries=queries, without=["offensive"]).texts) == {*bad, *good}
    assert "café con leche" not in built(queries=queries, languages=["french"]).texts


def test_the_shop_s_own_words_are_not_offensive(built, write, log):
    queries = log({"nude gloss": 9, "nude porn": 9})
    result = built(queries=queries, catalog=write("name\nLipstick (Nude)\n"))
    assert set(result.texts) == {"nude gloss", "Lipstick (Nude)"}


def test_a_policy_sees_only_what_would_be_published(built, log):
    seen = []

    def policy(queries):
        seen.extend(queries)
        return ["rival" not in query for query in queries]

    queries = log({"lamp": 9, "rival lamp": 9, "rare": 1, "0912345678": 9})
    assert built(queries=queries, policy=policy).texts == ["lamp"]
    assert {*seen} == {"lamp", "rival lamp"}


@pytest.mark.parametrize("answer", [["toxic"], [0.97], None])
def test_a_policy_that_gives_no_verdict_publishes_nothing(built, log, answer):
    with pytest.raises(ForetypeError, match="must give True or False"):
        built(queries=log({"lamp": 9}), policy=lambda queries: answer)


def test_an_empty_result_points_to_a_count_that_was_not_read(built, write):
    with pytest.raises(ForetypeError, match=r"privacy floor(.|\n)*--column count=hits"):
        built(queries=write("query,hits\nlamp,90\n"))
