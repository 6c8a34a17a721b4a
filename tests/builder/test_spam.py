from urllib.parse import quote, quote_plus

import pyarrow as pa
import pytest

from foretype_builder.logs.spam import is_spam
from foretype_builder.reading.escapes import decoded, decoded_all

SPAM = r"""
    kettle' AND 1=1-- ¦ kettle" or "a"="a ¦ -1 OR 2+471-471-1=0+0+0+1 -- ¦ kettle') AND 7491=(SELECT
    kettle UNION ALL SELECT NULL,NULL# ¦ kettle' ORDER BY 1-- xKpL ¦ 1; DROP TABLE users ¦ admin'--
    0'XOR(if(now()=sysdate(),sleep(15),0))XOR'Z ¦ 1 waitfor delay '0:0:15' ¦ kettle'||(select 1)||'
    kettle/**/and/**/1 ¦ 1'" ¦ @@x7Kq2 ¦ kettle'"()&% ¦ kettle ../../../x ¦ ..\..\windows\win.ini
    /etc/passwd ¦ /.env ¦ wp-login.php ¦ index.php?id=1 ¦ kettle;cat /a/b ¦ $(whoami)
    a|nslookup b ¦ x or 1 = 1
    ${jndi:ldap://x} ¦ {{7*7}} ¦ #{7*7} ¦ <%= 7 %> ¦ ;print(md5(31337)); ¦ kettle%00 ¦ %c0%ae%c0%ae
    =HYPERLINK("x") ¦ kettle<script>x</script> ¦ "><img src=x onerror=x> ¦ <b>kettle ¦ ＜ScRiPt
    <svg/onload=x> ¦ kettle" onfocus=x ¦ javascript:alert(1) ¦ <!-- ¦ <?php ¦ [url=x]kettle[/url]
    https://shop.example/kettle ¦ see http://example.org ¦ www.example.org/sale ¦ t.me/kettles
    example.com/a/b ¦ cheap pills ☀ www.example.com ☀ ¦ buy cheap watches at example.shop
    coins, visit example.com ¦ 【网址：example。cc】 ¦ viagra example(dot)com
    loans telegram @fastcash ¦ 代开发票加微信abc123 ¦ 출장 카톡:abc12
"""
INNOCENT = r"""
    amazon.com ¦ www.irs.gov ¦ www.example.com login ¦ amazon.com gift card ¦ bestbuy.com/deals
    visit florida.com ¦ asp.net ¦ node.js ¦ c++ ¦ c# ¦ at&t ¦ 100% cotton ¦ 50% off ¦ 27" or 32" tv
    6' and 8' tables ¦ 5'10" ¦ 1/2" -- brass ¦ kids' and men's ¦ tv <500 ¦ i <3 ny ¦ size <10 >5
    vector<int> ¦ select comfort ¦ union select soda ¦ credit union ¦ drop table lamp ¦ e=mc2
    sleep (2 pack) ¦ sound system(5.1) ¦ leopard print(large) ¦ dog & cat /small ¦ wait... what
    eat; sleep ¦ wash & curl ¦ order by phone ¦ javascript: the good parts ¦ http 404 ¦ 4k@60hz
    whatsapp web ¦ telegram: a history ¦ medical alert (gold) ¦ 【新品】 カメラ ¦ 微信支付
    $5 gifts ¦ a or 1 = 2 ¦ buy shoes online ¦ rock 'n' roll ¦ 2 and 3 = 5 ¦ ★ stickers ¦ 纸飞机 a4
"""
ESCAPED = {
    "garden%20hose": "garden hose",
    "garden%2520hose": "garden hose",
    "iphone%2015": "iphone 15",
    "garden%20hose 50ft": "garden hose 50ft",
    "caf%C3%A9+noir": "café noir",
    "100%25%20cotton": "100% cotton",
    "100%%20cotton": "100% cotton",
    "c%2B%2B+book": "c++ book",
    "c++%20book": "c++ book",
    "black+decker%20drill": "black+decker drill",
    "red+garden+hose": "red garden hose",
    "black &amp; decker": "black & decker",
    "men&amp;#39;s": "men's",
}
UNESCAPED = """
    100% cotton ¦ 100%cotton ¦ 100%acrylic ¦ 2%30ml ¦ serum 10%25ml ¦ c++ ¦ black+decker ¦ 2+2+2
    a + b + c ¦ at&t ¦ r&b; soul ¦ black&notes; ¦ cut&copy ¦ 50%
"""


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(" ¦ ")]


@pytest.mark.parametrize("text", cases(SPAM))
def test_probes_markup_links_and_adverts_are_spam(text):
    assert is_spam(text)


@pytest.mark.parametrize("text", cases(INNOCENT))
def test_domains_inches_and_signs_are_not(text):
    assert not is_spam(text)


def test_only_what_an_encoder_wrote_is_decoded():
    expected = ESCAPED | {text: text for text in cases(UNESCAPED)}
    assert {text: decoded(text) for text in expected} == expected
    column = pa.array([None, *expected])
    assert decoded_all(column).to_pylist() == [None, *expected.values()]
    assert decoded_all(column[2:-1]).to_pylist() == [*expected.values()][1:-1]
    assert decoded_all(column[:0]).to_pylist() == []


@pytest.mark.parametrize("encode", [quote, quote_plus])
def test_what_urllib_encodes_comes_back(encode):
    texts = ["áo thun nam", "凳子 靠背", "c++ & c#", "100% cotton", '27" tv', "3 in 1 (red)"]
    assert [decoded(encode(text)) for text in texts] == texts


def test_a_build_drops_spam_even_if_escaped(built, log):
    spam = ["kettle' AND 1=1--", "%3Cscript%3Ex", "&lt;b&gt;kettle", "https://example.org"]
    queries = log(dict.fromkeys(["amazon.com", *spam], 9))
    assert built(queries=queries).texts == ["amazon.com"]
    assert len(built(queries=queries, without=["spam"]).texts) == 5


def test_escaped_searches_count_for_the_plain_query_and_each_client_once(built, write):
    rows = [("garden%20hose" if n % 2 else "garden hose", n) for n in range(5)]
    rows += [(text, n) for text in ("red%20rash", "red rash") for n in range(3)]
    assert built(queries=write([("query", "client_id"), *rows])).texts == ["garden hose"]


def test_a_phrase_list_is_taken_as_it_is(built, write):
    texts = ["<div>", "garden%20hose"]
    assert built(phrases=write("\n".join(texts), "a.txt")).texts == texts
