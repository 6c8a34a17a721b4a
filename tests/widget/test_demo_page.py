import csv
from xml.etree import ElementTree

import pytest

from foretype_node.demo.examples import SAMPLES
from tests.support.processes import FORETYPE, Server, free_port


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("demo")
    with Server(FORETYPE, "demo", "--port", port, port=port, env={"TMPDIR": str(folder)}) as server:
        server.url = f"http://127.0.0.1:{port}/"
        yield server.wait_for()


def words(visitor):
    return visitor.page.locator(".foretype-words").all_text_contents()


def send_crowd(visitor, phrase, outcome):
    visitor.page.get_by_label("What the crowd").fill(phrase)
    visitor.page.get_by_role("button", name="Send a crowd").click()
    visitor.page.locator("#crowd-outcome").get_by_text(outcome).wait_for()


def test_an_example_shows_its_answer_and_the_reasons(visit, demo):
    visitor = visit(demo.url)
    page = visitor.page
    page.get_by_role("button", name="Deutsch").click()
    visitor.answer_to("Kopfhröer", page.get_by_role("button", name="Typo").click)
    assert (visitor.rows[0], words(visitor)[-1]) == ("Kopfhörer", "Kabellose Kopfhörer")
    assert page.locator(".why").all_text_contents() == ["typo"] * len(visitor.rows)
    assert page.locator("#version").text_content() == demo.version()
    assert float(page.locator("#latency").text_content().removesuffix(" ms")) > 0
    visitor.wait(lambda: visitor.options.locator("img").evaluate("image => image.naturalWidth"))
    visitor.options.last.click()
    assert "https://shop.example/p/301" in page.locator("#outcome").text_content()


def test_searches_feed_the_live_worker(visit, demo):
    visitor = visit(demo.url + "?q=teapot")
    visitor.wait(lambda: visitor.events("answer"))
    visitor.press("Enter")
    visitor.page.get_by_text("“teapot”, and the live worker has it").wait_for()
    send_crowd(visitor, "running shoes", "was suggested already")
    send_crowd(visitor, "ann@mail.example", "skipped it (personal data)")
    send_crowd(visitor, "rainbow umbrella", "“rainbow umbrella” is suggested")
    visitor.type("rainb")
    assert visitor.rows[0] == "rainbow umbrella"
    assert visitor.wait(lambda: visitor.page.locator(".why").first.text_content() == "trend")


@pytest.mark.parametrize("width", [1200, 375])
def test_the_explanation_is_of_the_rows_on_screen(visit, demo, width):
    visitor = visit(demo.url, viewport={"width": width, "height": 800})
    page = visitor.page
    explained = page.locator("#reasons bdi").all_text_contents
    page.get_by_role("button", name="English").wait_for()
    visitor.search("runny honey")
    visitor.type("runn")
    assert explained() == words(visitor)
    assert page.locator(".why").first.text_content() == "recent search"
    below, beside = (page.locator(name).bounding_box() for name in ("#answer", ".foretype-list"))
    assert (
        below["y"] >= beside["y"] + beside["height"] or below["x"] >= beside["x"] + beside["width"]
    )
    visitor.input.fill("r")
    assert visitor.wait(lambda: explained() == ["runny honey"] == visitor.rows)
    page.get_by_title("Remove").click()
    assert explained() == []


def test_nothing_unseen_takes_a_click_and_an_error_clears(visit, demo):
    visitor = visit(demo.url)
    visitor.page.get_by_role("button", name="English").wait_for()
    visitor.hold("head").abort()
    fault = visitor.page.get_by_text("No answer")
    fault.wait_for()
    visitor.type("runn")
    assert fault.count() == 0
    is_seen = "all => all.every((control) => control.checkVisibility({ opacityProperty: true }))"
    assert visitor.page.locator("#search :is(input, button)").evaluate_all(is_seen)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 340)])
def test_it_fits_the_screen_and_axe_finds_no_violation(visit, demo, packages, scheme, width):
    visitor = visit(demo.url, color_scheme=scheme, viewport={"width": width, "height": 800})
    visitor.page.get_by_role("button", name="English").wait_for()
    assert visitor.violations(packages) == []
    visitor.type("runn")
    visitor.press("ArrowDown")
    assert visitor.violations(packages) == []
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == width


def test_every_sample_product_has_a_picture():
    products = csv.DictReader((SAMPLES / "products.csv").read_text("utf-8").splitlines())
    pictures = ElementTree.parse(SAMPLES / "page" / "pictures.svg").findall("{*}g")
    drawn = {f"/demo/pictures.svg#{picture.get('id')}" for picture in pictures}
    assert {product["image"] for product in products} == drawn
