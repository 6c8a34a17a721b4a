"""The npm package in a project: the hook, the type declarations, and the element in a bundle."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from foretype_node.widget.package import MEDIA_TYPES
from tests.support.programs import require


def run(project, *command):
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(packages):
    folder, npm = packages.parent, require("npm")
    run(folder, sys.executable, "-m", "foretype_node.widget.package", "package")
    archive = run(folder, npm, "pack", "./package").strip()
    run(folder, npm, "install", "--prefer-offline", "--no-audit", f"./{archive}")
    shutil.copy(Path(__file__).with_name("search.tsx"), folder)
    return folder


@pytest.fixture(scope="module")
def bundle(project):
    return run(project, "node_modules/.bin/esbuild", "search.tsx", "--bundle", "--jsx=automatic")


@pytest.fixture
def visitor(shop, site, node, bundle):
    site.files["/search.js"] = bundle, {"content-type": "text/javascript"}
    visitor = shop(script="/search.js", body=f'<div id="app" data-endpoint="{node.url}"></div>')
    visitor.page.get_by_role("combobox").wait_for()
    return visitor


def test_the_declarations_fit_a_strict_project(project):
    options = "--noEmit", "--strict", "--jsx", "react-jsx", "--module", "preserve"
    assert run(project, "node_modules/.bin/tsc", *options, "search.tsx") == ""


def test_the_package_holds_what_a_node_serves(project, node):
    for name in MEDIA_TYPES:
        assert (project / "node_modules/foretype" / name).read_bytes() == node.get(f"/{name}").body


def test_a_bundle_with_a_bare_import_has_the_element(project, shop, site, node):
    (project / "bare.js").write_text('import "foretype";')
    script = run(project, "node_modules/.bin/esbuild", "bare.js", "--bundle", "--minify")
    site.files["/bare.js"] = script, {"content-type": "text/javascript"}
    visitor = shop(f'endpoint="{node.url}"', script="/bare.js")
    visitor.type("teap")
    assert visitor.rows == ["teapot"]


def test_it_renders_on_a_server(project):
    script = """
        import { createElement } from "react";
        import { renderToString } from "react-dom/server";
        import { useForetype } from "foretype/react";
        const List = () => createElement("ul", useForetype({ endpoint: "/" }).listProps);
        console.log(renderToString(createElement(List)));
    """
    assert 'role="listbox"' in run(project, require("node"), "--input-type=module", "-e", script)


def test_a_pick_reaches_the_state_of_a_controlled_input(visitor, packages):
    visitor.type("ao thun")
    visitor.press("ArrowDown")
    visitor.wait(lambda: visitor.active == "Áo thun nam")
    assert visitor.input.input_value() == "Áo thun nam"
    assert visitor.page.evaluate("asked")[-1].endswith("&market=de")
    assert (visitor.marks, visitor.asked) == (["Áo thun"] * 3, ["ao thun"])
    assert visitor.page.get_by_role("status").text_content() == "Suggestions: 3"
    assert visitor.violations(packages) == []
    visitor.options.nth(1).click()
    log = "picked Áo thun cotton for ao thun, submitted Áo thun cotton, searched Áo thun cotton"
    visitor.wait(lambda: visitor.page.locator("p").text_content() == log)
    assert (visitor.rows, visitor.has_focus) == ([], True)
    assert visitor.page.locator("[name=foretype_position]").input_value() == "2"
    assert visitor.page.evaluate("localStorage.length") == 0


def test_options_follow_the_state(visitor):
    visitor.type("lamp")
    visitor.wait(lambda: len(visitor.rows) == 3)
    visitor.page.get_by_label("Office").evaluate("checkbox => checkbox.click()")
    visitor.wait(lambda: visitor.rows == ["Desk Lamp"])


def test_unmounting_cancels_the_request(visitor):
    request = visitor.hold("tea").request
    visitor.page.evaluate("root.unmount()")
    assert visitor.wait(lambda: request.failure) == "net::ERR_ABORTED"
