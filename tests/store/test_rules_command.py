import re
import subprocess
import sys
from pathlib import Path

import pytest

from foretype.store import open_store
from foretype_builder.publishing.journal import record_ids
from tests.store.shop import answer, publish_editions, served
from tests.support.processes import Node, wait_until
from tests.support.stores import block, publish

MANUAL = (Path(__file__).parents[2] / "docs/rules.md").read_text()
EXAMPLE = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]
PHRASES = ["red shoes", "red socks", "red scarf", "girls dress", "television stand", "sneakers"]


def test_the_manuals_example_on_a_running_node(location, run):
    publish(location, [(text, 9 - rank) for rank, text in enumerate(PHRASES)])
    ruled = {
        "gi": ["gift cards", "girls dress"],
        "gir": ["girls dress"],
        "red": ["red scarf", "red socks", "red shoes"],
        "tv st": ["television stand"],
        "trainers": ["sneakers"],
        "": ["new arrivals", "gift cards"],
    }
    with Node(location) as node:

        def answers():
            return {text: node.suggest(text) for text in ruled}

        plain = answers()  # which also puts them in the response cache
        said = run("rules", "set", "-", store=location, stdin=EXAMPLE)
        assert "4 pins, 2 boosts, 1 buried phrase, 3 synonyms, 1 redirect, 2 empty-box" in said
        wait_until(lambda: answers() == ruled)

        block(location, "cards", "scarf", "television")
        wait_until(lambda: node.suggest("") == ["new arrivals"])
        assert not re.search("cards|scarf|television", str(answers()))
        run("block", "remove", "cards", "scarf", "television", store=location)

        run("rules", "clear", store=location)
        wait_until(lambda: answers() == plain)


@pytest.fixture
def shop(folder):
    publish_editions(folder, 1)
    return folder


def test_rules_come_back_as_written_and_outlast_a_rollback(shop, run):
    assert "no rules" in run("rules", "show", store=shop)
    written = "# Hết hàng\nbury: red shoes 1\n"
    publish_editions(shop, 2)
    run("rules", "set", "-", store=shop, stdin=written.encode("utf-8-sig"))
    run("rollback", store=shop)
    assert run("rules", "show", store=shop) == written
    assert served(shop) == ["red socks", "red scarf", "red shoes 1"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"boost:\n  red socks: much\n", "rules.yaml, line 2: a boost is a number"),
        (b"pins:\n  re: red socks\n", "rules.yaml, line 1: unknown section 'pins'"),
        (b"bury: [red socks\n", "not valid YAML"),
        ("bury: súng".encode("utf-16"), "not UTF-8"),
        (b"#" * 1_000_000, "at most 200,000 characters"),
        (b"\n", "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named_and_the_old_rules_stay(shop, run, tmp_path, data, cause):
    run("rules", "set", "-", store=shop, stdin="bury: red socks")
    (tmp_path / "rules.yaml").write_bytes(data)
    assert cause in run("rules", "set", tmp_path / "rules.yaml", store=shop, exit_code=1)
    assert run("rules", "show", store=shop) == "bury: red socks"


def test_check_notes_what_will_not_work_and_changes_nothing(shop, run):
    block(shop, "scarf")
    rules = "pin: {r: Red Socks, re: red scarf}\nbury: red sock\nsynonyms: [crimson: [red, ruby]]"
    notes = run("rules", "check", "-", store=shop, stdin=rules).splitlines()[1:]
    assert [note.split('"')[1] for note in notes] == ["red scarf", "red sock", "r", "ruby"]
    assert served(shop) == answer(1)[:2]


def test_without_the_builders_libraries_a_change_that_is_made_is_no_error(shop):
    (stored,) = publish_editions(shop, 2, publish=False)
    code = "import sys; sys.modules['pyarrow'] = None; from foretype_cli.main import main; main()"
    for words in ("rules", "set", "-"), ("publish", stored):
        command = sys.executable, "-c", code, *words, "--store", shop
        subprocess.run(command, input=b"bury: red socks", check=True)
    assert served(shop) == ["red shoes 2", "red scarf", "red socks"]
    assert len(record_ids(open_store(shop))) == 2


def test_a_mistyped_store_is_not_started(folder, run):
    assert "no store" in run("rules", "set", "-", store=folder, stdin="bury: x", exit_code=1)
