"""What the list shows, and how it looks."""

import pytest

STYLE = "(element, name) => getComputedStyle(element)[name]"
WIDE = 'style="--foretype-width: 40em"'


@pytest.mark.parametrize(
    ("text", "marks"),
    [("ao thun n", ["Áo thun n"]), ("wrap gi", ["gi", "wrap"]), ("flamnigo", ["flamingo"])],
)
def test_highlights_are_the_nodes(shop, text, marks):
    visitor = shop()
    visitor.type(text)
    assert visitor.marks == marks


def test_markup_stays_text(shop):
    visitor = shop()
    visitor.search("bold <i>of me</i>")
    visitor.type("bold")
    assert visitor.rows == ["bold <i>of me</i>", "bold <img src=x onerror=alert(1)> <b>move</b>"]
    assert visitor.page.locator("img, b, i").count() == 0


def test_products_stand_beside_the_suggestions_or_below_them_on_a_phone(shop, site):
    visitor = shop("products=2", root=WIDE)
    visitor.type("lamp")
    assert visitor.rows == ["Lava Lamp", "Lamp Shade", "Desk Lamp"]
    image = visitor.page.get_by_role("group", name="Products").locator("img")
    assert image.get_attribute("src") == f"{site.url}/lamp.svg"
    visitor.wait(lambda: image.evaluate("image => image.naturalWidth"))
    groups = visitor.page.get_by_role("group").all()
    suggestions, products = (group.bounding_box() for group in groups)
    assert products["y"] == suggestions["y"]
    visitor.page.set_viewport_size({"width": 360, "height": 640})
    assert visitor.wait(lambda: len({group.bounding_box()["x"] for group in groups}) == 1)


@pytest.mark.parametrize(
    ("product", "path"),
    [
        ("Desk Lamp", "/products/1"),
        ("Lamp Shade", "/search?q=Lamp+Shade"),
        ("Lava Lamp", "/search?q=Lava+Lamp"),
    ],
)
def test_a_link_is_followed_only_if_it_is_a_web_address(shop, site, product, path):
    visitor = shop("products=3")
    visitor.type("lamp")
    assert visitor.page.locator("a[role=option]").all_text_contents() == ["Desk Lamp"]
    visitor.options.get_by_text(product).click()
    visitor.page.wait_for_url(site.url + path)


def test_right_to_left(shop):
    visitor = shop("products=1", root=f'dir="rtl" {WIDE}')
    visitor.type("lamp")
    suggestions, products = visitor.page.get_by_role("group").all()
    assert products.bounding_box()["x"] < suggestions.bounding_box()["x"]
    visitor.type("حذاء")
    words = visitor.options.locator("bdi").bounding_box()
    assert words["x"] > visitor.page.viewport_size["width"] * 0.8


def test_colours_follow_the_page_and_variables_override_them(shop):
    visitor = shop()
    visitor.type("tea")
    listbox = visitor.page.get_by_role("listbox")
    assert listbox.evaluate(STYLE, "color") == "rgb(0, 0, 0)"
    visitor.page.emulate_media(color_scheme="dark")
    assert listbox.evaluate(STYLE, "color") == "rgb(255, 255, 255)"
    visitor.page.add_style_tag(content=":root { --foretype-background: rgb(1, 2, 3) }")
    assert listbox.evaluate(STYLE, "backgroundColor") == "rgb(1, 2, 3)"


def test_labels_can_be_translated(shop):
    visitor = shop('label-suggestions="Gợi ý" label-count="{count} gợi ý"')
    visitor.type("ao")
    assert visitor.page.get_by_role("listbox", name="Gợi ý").is_visible()
    assert visitor.page.get_by_role("status").text_content() == "3 gợi ý"


def test_under_a_strict_content_security_policy(shop, node):
    policy = f"default-src {node.url}; img-src data:; require-trusted-types-for 'script'"
    visitor = shop(headers={"content-security-policy": policy})
    visitor.type("tea")
    assert visitor.options.first.evaluate(STYLE, "cursor") == "pointer"


def test_a_box_that_a_script_adds_moves_and_refills(shop):
    visitor = shop(body="<div></div>")
    visitor.page.evaluate("""() => {
        window.box = document.createElement("foretype-box");
        box.setAttribute("timeout", 60000);
        document.querySelector("main").append(box);
        box.innerHTML = "<input name=q>";
    }""")
    visitor.type("teap")
    assert visitor.rows == ["teapot"]
    visitor.page.evaluate("""() => {
        document.querySelector("div").attachShadow({ mode: "open" }).append(box);
        box.innerHTML = "<input name=q>";
    }""")
    visitor.type("team")
    assert (visitor.rows, visitor.asked) == (["team kit"], ["teap", "team"])
    assert visitor.options.first.evaluate(STYLE, "cursor") == "pointer"


@pytest.mark.parametrize(("scheme", "direction"), [("light", "ltr"), ("dark", "rtl")])
def test_axe_finds_no_violation(shop, packages, scheme, direction):
    visitor = shop("products=2", root=f'dir="{direction}"', color_scheme=scheme)
    assert visitor.violations(packages) == []
    visitor.search("lamp oil")
    visitor.type("lamp")
    visitor.press("ArrowDown")
    assert (visitor.active, len(visitor.rows)) == ("lamp oil", 4)
    assert visitor.violations(packages) == []
