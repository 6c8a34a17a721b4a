"""Prices, categories, corrections, markets and picks, with answers from a stand-in for a node."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.widget.pages import BOX, LAMPS, row


@pytest.fixture
def lamps(shop, site):
    """Opens the shop and types "lamp", which gets `answer`."""

    def lamps(attributes="", answer=LAMPS, **page):
        body = json.dumps({"query": "lamp", **answer})
        site.files["/mock/api/v1/autocomplete"] = body, {"content-type": "application/json"}
        visitor = shop(f'endpoint="/mock" {attributes}', **page)
        visitor.type("lamp")
        return visitor

    return lamps


def submitted(visitor):
    visitor.page.wait_for_url("**/search?*")
    return parse_qsl(urlsplit(visitor.page.url).query, keep_blank_values=True)


@pytest.mark.parametrize(
    ("language", "euros", "yen"),
    [
        ("en", "€1,299.50", "¥2,500"),
        ("de", "1.299,50\xa0€", "2.500\xa0¥"),
        ("en_US", "1299.5 EUR", "2500 JPY"),
    ],
)
def test_products_show_what_is_known_of_them(lamps, language, euros, yen):
    visitor = lamps(f'lang="{language}"')
    assert visitor.rows[4:] == [
        f"Lamp Aria {euros} Lumo",
        f"Lamp Brio {yen} Sold out",
        "Lamp Coda 0",
        "Lamp Duet",
    ]


def test_category_rows_follow_the_best_suggestion_if_the_site_asks(lamps, packages):
    assert lamps().rows[:2] == ["lamp shade", "lamp oil"]
    visitor = lamps("categories=2 limit=4")
    assert visitor.rows[:5] == [
        "lamp shade",
        "lamp shade in Lighting",
        "lamp shade in Home & Garden",
        "lamp oil",
        "Lamp Aria €1,299.50 Lumo",
    ]
    assert visitor.violations(packages) == []
    visitor.options.nth(2).click()
    assert submitted(visitor) == [("q", "lamp shade"), ("category", "Home & Garden")]


def test_a_category_overrules_the_forms_own_menu_for_one_search(lamps):
    menu = '<select name="in"><option>All</select>'
    visitor = lamps('categories=1 category-name="in"', body=f"<form>{BOX}{menu}</form>")
    visitor.stay_on_the_page()
    visitor.page.evaluate("""() => {
        window.sent = [];
        document.forms[0].onsubmit = ({ target }) => sent.push(new FormData(target).getAll("in"));
    }""")
    visitor.options.nth(1).click()
    visitor.press("Enter")
    assert visitor.page.evaluate("sent") == [["Lighting"], ["All"]]
    assert [event.get("category") for event in visitor.events("submit")] == ["Lighting", None]
    assert visitor.events("pick")[0]["row"]["category"] == "Lighting"


@pytest.mark.parametrize(
    ("match", "is_corrected"),
    [("typo", True), ("layout", True), ("partial", True), ("form", False)],
)
def test_corrections_are_shown_as_such(lamps, match, is_corrected):
    answer = {"suggestions": [row("lamp oil"), row("lamb", match), row("lambs", match)]}
    visitor = lamps(answer=answer)
    lines = visitor.page.get_by_role("listbox").inner_text().splitlines()
    assert lines == ["lamp oil", *["Did you mean"] * is_corrected, "lamb", "lambs"]
    assert bool(visitor.options.last.get_attribute("aria-description")) == is_corrected


def test_a_redirect_is_a_link_even_beside_the_same_recent_search(lamps, site):
    visitor = lamps()
    visitor.stay_on_the_page()
    visitor.input.fill("lamp returns")
    visitor.press("Enter")
    visitor.type("lamp")
    assert visitor.rows.count("lamp returns") == 2
    visitor.page.locator("a", has_text="lamp returns").click()
    visitor.page.wait_for_url(f"{site.url}/help/returns")


def test_each_market_has_its_own_answers(lamps):
    visitor = lamps('market="DE"')
    box = visitor.page.locator("foretype-box")
    visitor.answer_to("lamp", lambda: box.evaluate("box => box.setAttribute('market', 'fr')"))
    assert [url.partition("?")[2] for url in visitor.page.evaluate("asked")[-2:]] == [
        "q=lamp&limit=10&detail=true&market=de",
        "q=lamp&limit=10&detail=true&market=fr",
    ]


@pytest.mark.parametrize(
    ("attribute", "downs", "fields"),
    [
        ("", 2, {"q": "lamp oil"}),
        ('picks="off"', 2, {"q": "lamp oil"}),
        ("picks", 0, {"q": "lamp", "foretype_typed": "lamp"}),
        (
            "picks",
            2,
            {
                "q": "lamp oil",
                "foretype_typed": "lamp",
                "foretype_position": "2",
                "foretype_match": "completion",
            },
        ),
    ],
)
def test_picks_go_with_the_form_if_the_site_asks(lamps, attribute, downs, fields):
    visitor = lamps(attribute)
    for key in ["ArrowDown"] * downs + ["Enter"]:
        visitor.press(key)
    assert submitted(visitor) == [*fields.items()]


def test_a_pick_does_not_cling_to_the_next_search(lamps):
    visitor = lamps("picks")
    visitor.stay_on_the_page()
    visitor.options.first.click()
    fields = visitor.page.locator("[type=hidden]")
    assert fields.count() == 3
    visitor.press("Enter")
    assert fields.evaluate_all("all => all.map((field) => field.name)") == ["foretype_typed"]


def test_a_pick_submits_through_the_button(lamps):
    buttons = '<button type="button">Clear</button><button name="type" value="product">Go</button>'
    visitor = lamps(body=f'<form action="/search">{BOX}{buttons}</form>')
    visitor.options.first.click()
    assert submitted(visitor) == [("q", "lamp shade"), ("type", "product")]
