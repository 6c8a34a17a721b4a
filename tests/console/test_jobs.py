"""An editor's jobs, in a browser and against a real node."""

import time

import pytest

from foretype_builder.live.trends import publish_trends, read_trends
from tests.console.shop import MARKUP, PHRASES, RULES_TEXT, Editor, build_shop
from tests.support.processes import wait_until
from tests.support.stores import block, rules_text
from tests.widget.browsing import Visitor
from tests.widget.conftest import browser, packages  # noqa: F401


@pytest.fixture(scope="module")
def editors(browser, console):  # noqa: F811
    return [Editor(browser.new_page(), console, name) for name in ("Ann", "Bo")]


@pytest.fixture
def ann(editors, store):
    yield editors[0].open("/")
    assert not editors[0].faults


def trend(store, text):
    trends = [{"text": text, "weight": 500.0, "searches": 40}]
    publish_trends(store, "history", 1, trends, read_trends(store).since, time.time())


def test_typing_shows_what_a_visitor_gets_and_why(ann, node):
    ann.fill("Typed text", "lamp").sees("desk lamp A later word matches phrase from a phrase list")
    assert ann.rows() == node.suggest("lamp")
    assert MARKUP in ann.rows()
    ann.fill("Typed text", "lmap sh").sees("lamp shade Corrects a typo")
    ann.fill("Typed text", "la").sees("lantern")
    ann.page.get_by_label("Market").select_option("de")
    ann.page.wait_for_url("**market=de*")
    assert ann.rows() == node.suggest("la", market="de") != node.suggest("la")


def test_a_block_shows_what_else_it_hides_and_reaches_the_node_within_two_seconds(ann, node):
    wait_until(lambda: "lamp oil" in node.suggest("lamp"))
    ann.fill("Typed text", "lamp").press("Block: lamp oil").sees("This hides 1 suggestion:")
    ann.fill("Term", "lamp").page.get_by_label("Hide every suggestion").check()
    ann.sees("This hides 7 suggestions: lamp shade desk lamp")
    assert "lamp shade" in node.suggest("lamp")
    ann.fill("Term", "oil").press("Save").sees("“oil” is now blocked")
    assert "lamp oil" not in ann.rows()
    wait_until(lambda: "lamp oil" not in node.suggest("lamp"), timeout=2)

    ann.fill("A phrase that you miss", "Lamp Oil").press("Explain").press("See the term “oil”.")
    ann.press("Remove: oil")
    wait_until(lambda: "lamp oil" in node.suggest("lamp"))


@pytest.mark.parametrize(
    ("button", "previewed", "first"),
    [
        ("Pin: lamp base", "lamp base was 3", "lamp base"),
        ("Boost: lamp oil", "lamp oil was 2", "lamp oil"),
        ("Bury: lamp shade", "lamp shade was 1", "lamp oil"),
    ],
)
def test_a_row_is_moved_after_a_preview(ann, node, store, button, previewed, first):
    wait_until(lambda: node.suggest("lamp")[0] == "lamp shade")
    ann.fill("Typed text", "lamp").press(button).sees(previewed)
    assert rules_text(store) == RULES_TEXT
    assert ann.press("Save").rows()[0] == first
    wait_until(lambda: node.suggest("lamp")[0] == first)
    assert rules_text(store).startswith(RULES_TEXT)


def test_a_brand_a_redirect_synonyms_and_a_dated_pin(ann, node):
    ann.open("/rules").press("Boost a brand or category").fill("Name", "brand:Nobody")
    ann.sees("nothing in the live version has the tag").fill("Name", "Nobody")
    ann.sees("has no brand or category called “Nobody”").fill("Name", "Brite")
    ann.sees("lamp oil was 2").press("Save")
    ann.press("Pin a phrase").fill("Phrase", "lamp sale").fill("When a visitor", "lamp")
    ann.fill("First day", "2999-01-01").sees("from its first day").sees("lamp sale new")
    ann.press("Save").sees("from 2999-01-01 not yet")
    ann.press("Synonyms").press("Add synonyms").fill("Words", "tv, television").press("Save")
    ann.press("Redirects").press("Add a redirect").fill("Phrase", "returns")
    ann.fill("Page, such as", "javascript:alert(1)").press("Save").sees("A redirect leads to")
    ann.fill("Page, such as", "/help/returns").press("Save")

    [row] = wait_until(lambda: node.suggest("retu", detail="true"))
    assert (row["text"], row["url"]) == ("returns", "/help/returns")
    assert (node.suggest("tv st"), node.suggest("lamp")[0]) == (["television stand"], "lamp oil")
    ann.open("/?q=lamp").sees("boosted × 3 with all of brand:brite")


def test_why_not_names_the_rule_and_gives_away_no_search(ann):
    def verdict(text):
        return ann.fill("A phrase that you miss", text).press("Explain").text("#verdict")

    assert "a visitor has typed “te”" in verdict("television stand")
    assert "links and adverts" in verdict("http://example.org/buy")
    assert len({*map(verdict, ["ann@example.org", "only four people", "never searched"])}) == 1


def test_lists_are_searched_and_go_through_a_spreadsheet(ann, store):
    terms = "".join(f"term {number};\r\n" for number in range(60))
    ann.open("/blocklist").upload("list.csv", f"Term;Kind\r\n=1+1;exact\r\n{terms}".encode())
    assert len(ann.sees("Added 61 terms").press("Next").rows()) == 11
    assert ann.fill("Search this list", "TERM 59").sees("a term 1 term Term").rows() == ["term 59"]
    saved, before = ann.download("Download CSV"), store.blocklist()
    assert b"\n'=1+1,exact\r" in saved
    ann.open("/blocklist").press("Remove: =1+1").upload("list.csv", saved)
    assert store.blocklist() == before

    ann.open("/rules").upload("pins.csv", b"rule,text,value,until\nboost,@home,2,2999-12-31\n")
    saved, before = ann.download("Download CSV"), rules_text(store)
    assert b"boost,'@home,2,,,2999-12-31" in saved
    ann.press("Remove: boost “@home” × 2 until 2999-12-31")
    assert rules_text(store) == RULES_TEXT
    ann.upload("pins.csv", saved)
    assert rules_text(store) == before
    ann.upload("pins.csv", b"rule,text\nbury,a\nboost,b\n").sees("line 3: a boost is a number")


def test_trends_are_listed_cleared_and_resumed(ann, node, store):
    trend(store, "eclipse glasses")
    wait_until(lambda: node.suggest("ecl"))
    assert ann.open("/trends").rows() == ["eclipse glasses"]
    assert b"eclipse glasses,40" in ann.download("Download CSV")
    ann.press("Clear and pause all").sees("have been paused")
    wait_until(lambda: not node.suggest("ecl"))
    ann.press("Resume trends").sees("Nothing is trending")


def test_two_editors_lose_nothing_and_the_history_undoes_either(ann, editors, store):
    ann.open("/rules/file").fill("Rules file", RULES_TEXT + "bury: lava lamp  # too hot\n")
    editors[1].open("/rules/new?rule=boost&text=lamp+oil").press("Save")
    ann.press("Check and save").sees("somebody changed the rules").press("Check and save")
    mine = RULES_TEXT + "bury: lava lamp  # too hot\n"
    assert rules_text(store) == mine + "boost:\n  lamp oil: 3\n"

    ann.press("History").sees("added bury “lava lamp” Ann console").sees("× 3 Bo console")
    ann.press("Undo: Rules: added boost “lamp oil” × 3").sees("undone", "tbody")
    assert rules_text(store) == mine


def test_a_build_is_reviewed_published_and_rolled_back(ann, node, shop, store):
    old = store.live()
    new = build_shop(shop, PHRASES + "lamp post,999,Acme\n", publish=False)
    assert ann.open(f"/?q=lamp&version={new}").rows()[0] == "lamp post"
    ann.press("Versions").sees(f"127.0.0.1:{node.port} ready").press(f"Review: {new}")
    ann.sees("It passes").sees("does not count lost phrases").sees("lamp post new").press("Publish")
    wait_until(lambda: node.version() == new)
    ann.press(f"Roll back: to {old}")
    wait_until(lambda: node.version() == old)
    ann.press("Let new builds go live").press(f"Review: {new}").sees("It passes").press("Publish")
    wait_until(lambda: node.version() == new)
    ann.press(f"Review: {old}").sees("lamp post gone").press("Roll back to this version")
    wait_until(lambda: node.version() == old)
    ann.press("Let new builds go live")
    assert (store.live(), store.state().held) == (old, False)
    assert b"lamp post,999" in ann.download(f"CSV: {new}")


def test_figures_say_whether_suggestions_help(ann):
    ann.press("Figures").sees("Searches 100 From a suggestion 40%")
    ann.sees("Keystrokes saved 38%")  # 15 × 8 + 5 × 7 of 15 × 10 + 5 × 9 + 30 × 7
    ann.sees("Row 1 75% 15 Row 3 25% 5").sees("A later word matches 25% 5").sees("an order 5%")
    for heading in "Rising", "No suggestion", "No result":
        assert "hammock 30" in ann.text(f"section:has(h2:text-is('{heading}'))")
    assert "only four people" not in ann.page.content()


def test_a_block_takes_only_the_keyboard(ann, store):
    keyboard = ann.page.keyboard

    def tab_to(name):
        for _ in range(20):
            keyboard.press("Tab")
            if name in ann.page.locator(":focus").aria_snapshot():
                with ann.page.expect_navigation():
                    return keyboard.press("Enter")
        raise AssertionError(f"Tab does not reach {name}")

    ann.page.locator("[name=q]:focus").wait_for()
    keyboard.type("lamp o")
    ann.page.wait_for_url("**q=lamp+o&*")
    tab_to("Block: lamp oil")
    ann.page.locator("[name=text]:focus").wait_for()
    tab_to("Save")
    assert [term.text for term in store.blocklist().terms] == ["lamp oil"]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 768)])
def test_no_page_has_a_violation_or_scrolls_sideways(ann, store, packages, scheme, width):  # noqa: F811
    block(store.location, "lava")
    trend(store, "eclipse glasses")
    ann.page.emulate_media(color_scheme=scheme)
    ann.page.set_viewport_size({"width": width, "height": 1024})
    for path in [
        "/login",
        "/?q=lamp&why=lava+lamp",
        "/blocklist",
        "/blocklist/new?text=lamp",
        "/rules",
        "/rules/new?rule=bury&text=lamp+shade",
        "/rules/new?rule=no+such",
        "/rules/file",
        "/trends",
        "/versions",
        f"/versions/review?version={min(store.state().versions)}",
        "/figures",
        "/history",
    ]:
        ann.open(path).page.locator("[data-pending]").wait_for(state="detached")
        assert not Visitor.violations(ann, packages), path
        assert ann.page.evaluate("document.documentElement.scrollWidth") <= width, path
