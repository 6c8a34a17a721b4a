"""The main paths again in Firefox. Playwright drives only its own build, so Selenium does it."""

import re

import pytest

from tests.support.processes import free_port, wait_until
from tests.support.programs import require
from tests.widget.pages import BOOTSTRAP, FORM, GEOMETRY, LAYOUTS, PAGES, REACHABLE_ROWS

DOWN, ENTER, ESCAPE = "\ue015", "\ue007", "\ue00c"
"""WebDriver's codes for these keys."""


@pytest.fixture(scope="module")
def firefox():
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = require("firefox-esr")
    options.add_argument("--headless")
    options.enable_bidi = True  # which can make a page narrower than a window
    options.set_preference("network.dns.forceResolve", "127.0.0.1")  # nothing leaves the machine
    options.set_preference("network.proxy.type", 0)
    options.set_preference("ui.prefersReducedMotion", 1)
    # Given the driver's path, Selenium downloads and reports nothing.
    service = webdriver.FirefoxService(require("geckodriver"), port=free_port())
    with webdriver.Firefox(options, service) as firefox:
        yield firefox


@pytest.fixture
def open_shop(firefox, publish):
    """Opens a page with no recent searches, and returns its input."""

    def open_shop(attributes="", *, body):
        firefox.get(publish(attributes, body=body))
        firefox.execute_script("localStorage.clear()")
        return firefox.find_element("name", "q")

    resize(firefox, 1280, 720)
    return open_shop


def resize(firefox, width, height):
    size = {"width": width, "height": height}
    firefox.browsing_context.set_viewport(firefox.current_window_handle, viewport=size)
    wait_until(lambda: run(firefox, "() => innerHeight") == height)


def run(firefox, function):
    return firefox.execute_script(f"return ({function})()")


def reaches(firefox, count):
    return wait_until(lambda: run(firefox, REACHABLE_ROWS) == count)


@pytest.mark.parametrize(
    ("name", "attributes"), [*((name, "") for name in PAGES), ("navbar", "fullscreen")]
)
def test_every_row_can_be_clicked(firefox, open_shop, site, name, attributes):
    open_shop(attributes, body=PAGES[name]).send_keys("sandals")
    for size in (1280, 720), (375, 553), (375, 290):
        resize(firefox, *size)
        assert reaches(firefox, 10)
    firefox.find_elements("css selector", "[role=option]")[-1].click()
    assert wait_until(lambda: firefox.current_url == f"{site.url}/search?q=sandals+09")


@pytest.mark.parametrize("name", ["input group", "floating label"])
def test_wrapping_changes_nothing_in_the_layout(firefox, open_shop, name):
    def measured(body):
        open_shop(body=BOOTSTRAP + body).send_keys("tea")
        return run(firefox, GEOMETRY)

    assert measured(LAYOUTS[name]) == measured(re.sub("</?foretype-box.*?>", "", LAYOUTS[name]))


def test_a_layer_of_the_page_wins_and_a_reset_does_not(firefox, open_shop):
    styles = "@layer site { .foretype-row { cursor: help } } mark { font-weight: 100 }"
    open_shop(body=f"<style>{styles}</style>{FORM}").send_keys("teap")
    reaches(firefox, 1)
    mark = firefox.find_element("tag name", "mark")
    assert [*map(mark.value_of_css_property, ["cursor", "font-weight"])] == ["help", "700"]


def test_the_keys_and_the_fields_of_a_pick(firefox, open_shop, site):
    box = open_shop("picks", body=FORM)
    box.send_keys("teap")
    reaches(firefox, 1)
    for key, text in (DOWN, "teapot"), (ESCAPE, "teap"), (DOWN, "teapot"):
        box.send_keys(key)
        assert box.get_property("value") == text
    box.send_keys(ENTER)
    fields = "q=teapot&foretype_typed=teap&foretype_position=1&foretype_match=start"
    assert wait_until(lambda: firefox.current_url == f"{site.url}/search?{fields}")
