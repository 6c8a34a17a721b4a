"""When the box asks, and which replies it shows."""

from email.utils import formatdate
from time import time

import pytest

TEA = ["tea towel", "teapot", "team kit"]


def reply_with(request, **headers):
    """The node's own reply, as something between it and the browser might change it."""
    reply = request.fetch()
    request.fulfill(response=reply, headers=reply.headers | headers)


@pytest.mark.parametrize(("attribute", "pause"), [("debounce", 100), ("debounce=400", 400)])
def test_it_asks_once_the_typing_pauses(shop, attribute, pause):
    visitor = shop(attribute)
    visitor.stop_the_clock()
    for letter in "teap":
        visitor.input.press(letter)
        visitor.page.clock.run_for(pause - 1)
    assert visitor.asked == []
    visitor.answer_to("teap", lambda: visitor.page.clock.run_for(1))
    assert (visitor.asked, visitor.rows) == (["teap"], ["teapot"])


def test_one_letter_is_asked_about_only_where_it_can_be_a_word(shop):
    visitor = shop()
    visitor.input.fill("t")
    visitor.type("か")
    assert (visitor.asked, visitor.rows) == (["か"], ["かめら"])


def test_a_keystroke_cancels_the_request_before(shop):
    visitor = shop()
    request = visitor.hold("tea").request
    visitor.type("teap")
    assert visitor.wait(lambda: request.failure) == "net::ERR_ABORTED"
    assert visitor.events("error") == []


def test_replies_that_overtake_each_other(shop):
    visitor = shop()
    visitor.type("te")
    visitor.page.evaluate("cannotCancel = true")
    first, second, last = map(visitor.hold, ["ao", "tea", "teap"])
    visitor.deliver(first)
    assert visitor.rows == TEA
    for request in last, second:
        visitor.deliver(request)
        assert visitor.rows == ["teapot"]


@pytest.mark.parametrize(
    "interruption",
    [
        pytest.param(lambda visitor: visitor.type(""), id="clear"),
        pytest.param(lambda visitor: visitor.input.evaluate("i => i.value = ''"), id="script"),
        pytest.param(lambda visitor: visitor.input.evaluate("i => i.form.reset()"), id="reset"),
        pytest.param(lambda visitor: visitor.press("Tab"), id="blur"),
        pytest.param(lambda visitor: visitor.options.first.click(), id="pick"),
        pytest.param(lambda visitor: visitor.press("Escape"), id="escape"),
        pytest.param(lambda visitor: visitor.press("Enter"), id="submit"),
    ],
)
def test_a_late_answer_never_shows(shop, interruption):
    visitor = shop()
    visitor.stay_on_the_page()
    visitor.type("tea")
    visitor.page.evaluate("cannotCancel = true")
    request = visitor.hold("tea t")
    interruption(visitor)
    visitor.deliver(request)
    assert visitor.rows == []
    assert visitor.input.get_attribute("aria-expanded") == "false"


def test_an_answer_is_remembered_until_its_max_age(shop):
    visitor = shop()
    sources = [visitor.type(text)["source"] for text in ("tea", "teap", "tea")]
    assert (sources, visitor.rows) == (["node", "node", "memory"], TEA)
    visitor.page.clock.set_system_time(time() + 500)
    assert visitor.type("teap")["source"] == "memory"
    visitor.page.clock.set_system_time(time() + 601)
    assert visitor.type("tea")["source"] == "node"


@pytest.mark.parametrize(
    "headers",
    [{"cache-control": "no-store"}, {"age": "600"}, {"date": formatdate(1e9, usegmt=True)}],
    ids=["degraded", "aged in a CDN", "aged in the browser's cache"],
)
def test_an_answer_that_is_not_fresh_is_shown_and_not_remembered(shop, headers):
    visitor = shop()
    request = visitor.hold("sa")
    visitor.answer_to("sa", lambda: reply_with(request, **headers))
    assert len(visitor.rows) == 10
    visitor.type("")
    assert visitor.type("sa")["source"] == "node"


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(lambda request: request.abort(), id="no connection"),
        pytest.param(lambda request: request.fulfill(status=502, body="<h1>"), id="proxy"),
        pytest.param(lambda request: request.fulfill(json={"other": 1}), id="not a node"),
    ],
)
def test_after_an_error_nothing_shows_and_the_form_submits(shop, site, fault):
    visitor = shop()
    visitor.type("tea")
    fault(visitor.hold("teap"))
    visitor.wait(lambda: visitor.events("error"))
    assert visitor.rows == []
    visitor.press("Enter")
    visitor.page.wait_for_url(f"{site.url}/search?q=teap")


def test_after_a_slow_reply_nothing_shows_and_the_form_submits(shop, site):
    visitor = shop()
    visitor.type("tea")
    visitor.page.route("**/autocomplete?*", lambda request: None)
    visitor.page.evaluate("document.querySelector('foretype-box').setAttribute('timeout', 50)")
    visitor.input.fill("teap")
    visitor.wait(lambda: visitor.events("error"))
    assert visitor.rows == []
    visitor.press("Enter")
    visitor.page.wait_for_url(f"{site.url}/search?q=teap")


def test_filters_are_passed_and_each_set_has_its_own_answers(shop):
    visitor = shop('filters="category:office"')
    visitor.type("lamp")
    assert visitor.rows == ["Desk Lamp"]
    set_filters = "filters => { document.querySelector('foretype-box').filters = filters }"
    visitor.answer_to("lamp", lambda: visitor.page.evaluate(set_filters, ["-category:office"]))
    assert visitor.rows == ["Lamp Shade", "Lava Lamp"]
    visitor.page.evaluate(set_filters, ["colour:red"])
    assert "unknown tag 'colour'" in visitor.wait(lambda: visitor.events("error"))[0]["error"]


def test_broken_filters_give_an_error_and_no_unfiltered_rows(shop):
    visitor = shop("filters='[\"category:office\"'")
    visitor.input.fill("lamp")
    assert "not a JSON array" in visitor.wait(lambda: visitor.events("error"))[0]["error"]
    assert visitor.asked == []
    box = visitor.page.locator("foretype-box")
    visitor.answer_to("lamp", lambda: box.evaluate("box => box.filters = ['category:office']"))
    assert visitor.rows == ["Desk Lamp"]


def test_filters_that_are_set_before_the_script_has_run(shop):
    early = "<script>document.querySelector('foretype-box').filters = ['category:home']</script>"
    visitor = shop(body="<foretype-box {attributes}><input name=q></foretype-box>" + early)
    visitor.type("lamp")
    assert visitor.rows == ["Lamp Shade", "Lava Lamp"]
    assert "category:home" in visitor.page.locator("foretype-box").get_attribute("filters")


def test_a_request_carries_nothing_personal(shop, node):
    visitor = shop()
    # On the node's own origin, where a browser would send cookies unasked.
    visitor.page.goto(f"{node.url}/healthz")
    visitor.page.evaluate("""async () => {
        document.cookie = "session=secret";
        await import("/foretype.js");
        document.body.innerHTML = "<foretype-box timeout=60000><input name=q></foretype-box>";
    }""")
    visitor.search("tea for my mother")
    with visitor.page.expect_request("**/autocomplete?q=tea&*") as sent:
        visitor.type("tea")
    assert sent.value.url == f"{node.url}/api/v1/autocomplete?q=tea&limit=10&detail=true"
    assert not {"cookie", "referer", "authorization"} & {*sent.value.all_headers()}
