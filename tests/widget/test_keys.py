"""The combobox pattern, by keyboard, mouse, touch and input method."""

import pytest

TEA = ["tea towel", "teapot", "team kit"]


def test_arrows_move_through_the_rows_and_copy_each_into_the_input(shop):
    visitor = shop()
    visitor.type("tea")
    listbox = visitor.page.get_by_role("listbox", name="Suggestions")
    combobox = visitor.page.get_by_role("combobox", expanded=True)
    assert combobox.get_attribute("aria-controls") == listbox.get_attribute("id")
    assert visitor.page.get_by_role("status").text_content() == "Suggestions: 3"
    visited = []
    for key in ["Down"] * 5 + ["Up"] * 2 + ["Left"]:
        visitor.press(f"Arrow{key}")
        visited.append(visitor.active)
        assert visitor.input.input_value() == (visitor.active or "tea") or key == "Left"
    assert visited == [*TEA, None, TEA[0], None, TEA[2], None]
    assert (visitor.has_focus, visitor.input.input_value()) == (True, TEA[2])
    assert (visitor.rows, visitor.asked) == (TEA, ["tea"])


def test_enter_submits_the_active_row_or_else_what_was_typed(shop, site):
    for keys, query in (["ArrowDown", "ArrowDown"], "teapot"), ([], "tea"):
        visitor = shop()
        visitor.type("tea")
        for key in *keys, "Enter":
            visitor.press(key)
        visitor.page.wait_for_url(f"{site.url}/search?q={query}")


def test_escape_closes_the_list_first_and_arrows_open_it_again(shop):
    body = "<dialog><foretype-box {attributes}><input name=q></foretype-box></dialog>"
    visitor = shop(body=body)
    dialog = visitor.page.locator("dialog")
    dialog.evaluate("dialog => dialog.showModal()")
    visitor.type("tea")
    for key, active in ("ArrowDown", TEA[0]), ("ArrowUp", TEA[2]), ("Alt+ArrowDown", None):
        visitor.press("Escape")
        assert (visitor.rows, visitor.active, visitor.has_focus) == ([], None, True)
        assert visitor.input.input_value() == "tea"
        visitor.press(key)
        assert (visitor.rows, visitor.active) == (TEA, active)
    visitor.press("Escape")
    visitor.press("Escape")
    assert dialog.is_hidden()


def test_tab_goes_past_the_list(shop):
    visitor = shop("products=3")
    visitor.type("lamp")
    visitor.press("Tab")
    assert (visitor.page.locator(":focus").text_content(), visitor.rows) == ("Help", [])


def test_the_active_row_outlasts_an_answer_but_not_a_keystroke(shop):
    visitor = shop()
    visitor.type("tea")
    visitor.press("ArrowDown")
    request = visitor.hold("teap")
    assert visitor.active is None
    visitor.press("ArrowDown")
    visitor.press("ArrowDown")
    visitor.deliver(request)
    assert (visitor.rows, visitor.active) == (["teapot"], "teapot")


@pytest.mark.parametrize("gesture", ["click", "tap"])
def test_a_pick_by_pointer_fires_both_events_and_keeps_the_focus(shop, gesture):
    is_phone = gesture == "tap"
    visitor = shop(has_touch=is_phone, is_mobile=is_phone)
    visitor.stay_on_the_page()
    visitor.type("tea")
    assert (visitor.options.nth(1).bounding_box()["height"] >= 44) == is_phone
    getattr(visitor.options.nth(1), gesture)()
    [pick] = visitor.wait(lambda: visitor.events("pick"))
    assert (pick["row"]["text"], pick["index"], pick["query"]) == ("teapot", 1, "tea")
    assert [event["query"] for event in visitor.events("submit")] == ["teapot"]
    assert (visitor.input.input_value(), visitor.has_focus, visitor.rows) == ("teapot", True, [])


def test_a_page_can_take_a_pick_over(shop):
    visitor = shop()
    visitor.page.evaluate("addEventListener('foretype-pick', (event) => event.preventDefault())")
    visitor.type("tea")
    visitor.options.first.click()
    assert (visitor.input.input_value(), visitor.events("submit")) == ("tea", [])


def compose(visitor, text):
    """Through the browser's own input method interface, so the events are the real ones."""
    devtools = visitor.page.context.new_cdp_session(visitor.page)
    composition = {"text": text, "selectionStart": len(text), "selectionEnd": len(text)}
    visitor.input.focus()
    visitor.answer_to(text, lambda: devtools.send("Input.imeSetComposition", composition))
    return devtools


@pytest.mark.parametrize(
    ("steps", "rows"), [(["か", "かm", "かめ"], ["かめら"]), (["te", "tea"], TEA)]
)
def test_it_suggests_during_a_composition(shop, steps, rows):
    visitor = shop()
    visitor.page.evaluate("ended = 0; addEventListener('compositionend', () => ended++)")
    for text in steps:
        compose(visitor, text)
        assert visitor.rows == rows
    assert visitor.page.evaluate("ended") == 0


@pytest.mark.parametrize("order", ["chrome", "safari"])
def test_the_enter_that_confirms_a_composition_picks_nothing(shop, order):
    visitor = shop(body="<foretype-box {attributes}><input name=q></foretype-box>")
    devtools = compose(visitor, "かめ")
    visitor.press("ArrowDown")  # it chooses among the input method's own candidates
    assert visitor.active is None
    enter = {"type": "rawKeyDown", "key": "Enter"}
    if order == "chrome":
        devtools.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 13})
    devtools.send("Input.insertText", {"text": "かめ"})
    visitor.press("ArrowDown")
    if order == "safari":
        devtools.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})
    assert (visitor.events("pick"), visitor.events("submit")) == ([], [])
    assert (visitor.input.input_value(), visitor.active) == ("かめら", "かめら")
    visitor.press("Enter")
    assert [event["query"] for event in visitor.events("submit")] == ["かめら"]


def test_a_tap_in_the_middle_of_a_composition(shop):
    visitor = shop(has_touch=True, is_mobile=True)
    visitor.stay_on_the_page()
    compose(visitor, "teap")
    visitor.options.first.tap()
    visitor.wait(lambda: visitor.events("submit"))
    assert (visitor.input.input_value(), visitor.rows) == ("teapot", [])
