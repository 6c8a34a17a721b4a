"""The visitor's own recent searches."""

import pytest

SET_ENABLED = """async ([script, enabled]) => {
    new (await import(script)).SearchHistory().enabled = enabled;
}"""


def test_they_show_on_focus_newest_first_and_outlast_the_page(shop, site):
    visitor = shop("history=3")
    visitor.search("one", "two", "three", "ONE ", "  ")
    visitor.input.fill("four")
    visitor.press("Enter")
    visitor.page.goto(site.url)
    visitor.focus()
    assert visitor.rows == ["four", "ONE", "three"]


def test_they_come_first_when_they_match_and_show_once(shop):
    visitor = shop("limit=4")
    visitor.search("steam iron", "TEAPOT", "green téa", "áo thun cotton")
    visitor.type("tea")
    assert visitor.rows == ["green téa", "teapot", "tea towel", "team kit"]
    assert visitor.marks == ["téa", "tea", "tea", "tea"]
    visitor.type("thun ao")
    assert visitor.rows == ["Áo thun cotton", "Áo thun nam", "Áo thun oversize"]
    visitor.input.fill("s")
    visitor.wait(lambda: visitor.rows == ["steam iron"])


def test_they_can_be_removed_one_by_one(shop):
    visitor = shop(has_touch=True)
    visitor.search("one", "two", "three", "four")
    visitor.press("ArrowDown")
    visitor.press("Delete")
    assert visitor.rows == ["three", "two", "one"]
    visitor.page.get_by_title("Remove").nth(1).click()
    visitor.page.get_by_title("Remove").nth(1).tap()
    visitor.wait(lambda: visitor.rows == ["three"])
    assert (visitor.has_focus, visitor.events("pick")) == (True, [])
    visitor.page.reload()
    visitor.focus()
    assert visitor.rows == ["three"]


def test_a_double_click_on_a_cross_removes_one_and_does_nothing_else(shop):
    visitor = shop()
    visitor.search("one", "two")
    visitor.page.evaluate("clicks = 0; addEventListener('click', () => clicks++)")
    for left in ["one"], []:
        visitor.page.get_by_title("Remove").first.dblclick()
        assert (visitor.rows, visitor.has_focus, visitor.events("pick")) == (left, True, [])
    assert visitor.page.evaluate("clicks") == 2


@pytest.mark.parametrize("products", [0, 2])
def test_one_does_not_replace_the_product_of_the_same_name(shop, products):
    visitor = shop(f"products={products}")
    visitor.search("Desk Lamp")
    visitor.type("desk")
    kinds = [option.get_attribute("data-kind") for option in visitor.options.all()]
    assert (visitor.rows, kinds) == (["Desk Lamp"] * 2, ["history", "product"])


def test_a_site_can_turn_them_off(shop):
    visitor = shop('history="off"')
    visitor.search("tea for two")
    assert (visitor.rows, visitor.page.evaluate("localStorage.length")) == ([], 0)


def test_a_visitor_can_turn_them_off_and_that_erases_them(shop, node):
    visitor = shop()
    visitor.search("before")
    visitor.page.evaluate(SET_ENABLED, [f"{node.url}/foretype.js", False])
    visitor.page.reload()
    visitor.search("while off")
    assert visitor.rows == []
    visitor.page.evaluate(SET_ENABLED, [f"{node.url}/foretype.js", True])
    visitor.search("after")
    assert visitor.rows == ["after"]


@pytest.mark.parametrize(
    "damage",
    [
        "localStorage['foretype:history'] = '{'",
        "localStorage['foretype:history'] = JSON.stringify({ version: 1, searches: [7, null] })",
        "Storage.prototype.getItem = Storage.prototype.setItem = () => { throw new Error() }",
    ],
)
def test_the_box_works_without_usable_storage(shop, damage):
    visitor = shop()
    visitor.page.evaluate(f"() => {{ {damage} }}")
    visitor.search("other")
    visitor.type("teap")
    assert visitor.rows == ["teapot"]
