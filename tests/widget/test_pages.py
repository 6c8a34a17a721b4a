"""The box in ordinary pages: it can be seen and clicked, and it leaves the page as it was."""

import re

import pytest

from tests.widget.pages import BOOTSTRAP, FORM, GEOMETRY, LAYOUTS, LONG, PAGES, REACHABLE_ROWS

PHONE = {"viewport": {"width": 375, "height": 553}, "has_touch": True, "is_mobile": True}
STYLE = "(element, name) => getComputedStyle(element)[name]"


def reaches(visitor, count):
    return visitor.wait(lambda: visitor.page.evaluate(REACHABLE_ROWS) == count)


@pytest.mark.parametrize("name", PAGES)
def test_every_row_can_be_clicked_on_a_desktop_a_phone_and_over_a_keyboard(shop, site, name):
    visitor = shop(body=PAGES[name], has_touch=True)
    visitor.type("sandals")
    for width, height in (1280, 720), (375, 553), (375, 290):
        visitor.page.set_viewport_size({"width": width, "height": height})
        assert reaches(visitor, 10)
    visitor.options.last.tap()
    visitor.page.wait_for_url(f"{site.url}/search?q=sandals+09")


def test_the_list_fits_when_only_the_visual_viewport_shrinks(shop):
    """As it does under the keyboards of iOS and Android. A zoom is what can be emulated."""
    visitor = shop(**PHONE)
    visitor.type("sandals")
    devtools = visitor.page.context.new_cdp_session(visitor.page)
    devtools.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 2})
    visitor.wait(lambda: visitor.page.evaluate("visualViewport.height < innerHeight / 1.9"))
    assert reaches(visitor, 10)


def test_the_list_follows_its_input_and_hides_with_it(shop):
    scroller = '<section style="height: 200px; overflow: auto; padding-top: 99px">'
    visitor = shop(body=f"{scroller}{FORM}{LONG}</section>")
    visitor.type("tea")
    for distance, rows in (50, 3), (150, 0), (0, 3):
        visitor.page.locator("section").evaluate("(it, top) => it.scrollTo(0, top)", distance)
        assert reaches(visitor, rows)


def test_a_width_in_percent_is_of_the_input(shop):
    visitor = shop(root='style="--foretype-width: 250%"')
    visitor.type("tea")
    width = visitor.page.get_by_role("listbox").bounding_box()["width"]
    assert width == pytest.approx(2.5 * visitor.input.bounding_box()["width"], abs=1)


@pytest.mark.parametrize("name", LAYOUTS)
def test_wrapping_changes_nothing_in_the_layout(shop, name):
    def measured(body):
        visitor = shop(body=BOOTSTRAP + body, reduced_motion="reduce")
        empty = visitor.page.evaluate(GEOMETRY)
        visitor.input.fill("tea")
        return empty, visitor.page.evaluate(GEOMETRY)

    assert measured(LAYOUTS[name]) == measured(re.sub("</?foretype-box.*?>", "", LAYOUTS[name]))


def test_hidden_hides_it(shop):
    assert shop("hidden").input.is_hidden()


@pytest.mark.parametrize("wrapping", ["%s", "@layer site { %s }", "@layer { %s }"])
def test_the_pages_styles_win(shop, wrapping):
    rules = "foretype-box { display: flex } .foretype-row { padding: 20px; color: rgb(1, 2, 3) }"
    visitor = shop(body=f"<style>{wrapping % rules}</style>{FORM}")
    visitor.type("tea")
    assert visitor.page.locator("foretype-box").evaluate(STYLE, "display") == "flex"
    assert visitor.options.first.evaluate(STYLE, "padding") == "20px"
    assert visitor.options.first.evaluate(STYLE, "color") == "rgb(1, 2, 3)"


@pytest.mark.parametrize(
    "styles",
    [
        "* { margin: 0; padding: 0 } a { color: red; text-decoration: underline }",
        "@layer base { *, ::before, ::after { margin: 0; padding: 0; border: 0 solid } }",
    ],
    ids=["plain", "as in Tailwind"],
)
def test_a_reset_does_not_spoil_the_rows(shop, styles):
    visitor = shop(body=f"<style>{styles}</style>{FORM}")
    visitor.type("desk")
    link = visitor.page.locator("a[role=option]")
    assert link.bounding_box()["height"] > 32
    assert link.locator("span").first.bounding_box()["x"] > link.bounding_box()["x"] + 8
    assert link.evaluate(STYLE, "color") == "rgb(0, 0, 0)"


def test_targets_are_44_pixels_on_touch(shop):
    visitor = shop(**PHONE)
    visitor.search("one")
    cross = visitor.page.get_by_title("Remove").bounding_box()
    assert min(cross["width"], cross["height"], visitor.options.bounding_box()["height"]) >= 44


def test_full_screen_on_a_phone(shop, site, packages):
    visitor = shop("fullscreen", body=PAGES["input group"], **PHONE)
    visitor.search("sandals red", "tea")
    visitor.input.blur()
    in_the_page = visitor.input.bounding_box()
    visitor.input.tap()
    box = visitor.page.locator("foretype-box")
    assert box.bounding_box() == {"x": 0, "y": 0, **PHONE["viewport"]}
    assert (visitor.rows, visitor.events("pick")) == (["tea", "sandals red"], [])
    assert visitor.violations(packages) == []

    visitor.type("nothing matches this")
    visitor.page.touchscreen.tap(180, 400)
    assert visitor.has_focus
    visitor.page.get_by_role("button", name="Cancel").tap()
    assert (visitor.input.bounding_box(), visitor.has_focus) == (in_the_page, False)

    visitor.type("sandals")
    visitor.page.set_viewport_size({"width": 375, "height": 290})
    assert reaches(visitor, 10)
    visitor.page.set_viewport_size({"width": 1000, "height": 700})
    visitor.wait(lambda: not visitor.page.get_by_text("Cancel").count())
    assert reaches(visitor, 10)


def test_text_that_was_typed_before_the_script_came_gets_its_list(shop, node):
    visitor = shop(script="/nothing.js")
    visitor.input.fill("teap")
    script = f"{node.url}/foretype.js"
    visitor.answer_to("teap", lambda: visitor.page.add_script_tag(url=script, type="module"))
    assert visitor.rows == ["teapot"]


def test_the_list_closes_when_a_script_empties_the_input(shop):
    visitor = shop()
    visitor.type("tea")
    visitor.input.evaluate("input => input.value = ''")
    assert visitor.wait(lambda: visitor.rows == [])
