import random
import subprocess
import sys

import pytest

from foretype.blocklist import Blocklist, Term
from foretype.store import open_store
from foretype.store.documents import BLOCKLIST, encode_blocklist
from foretype_builder.publishing import new_version
from foretype_builder.publishing.blocking import Kind, Line, change_blocklist, lines_of
from tests.store.shop import answer, publish_editions, served
from tests.support.snapshots import write_snapshot


@pytest.fixture
def shop(folder):
    publish_editions(folder, 1)
    return folder


def test_add_says_what_it_hides_and_remove_brings_it_back(location, run):
    publish_editions(location, 1)
    said = run("block", "add", "Socks", "scarf", store=location)
    assert "hides 2 suggestions, led by:\n  red socks\n  red scarf" in said
    assert served(location) == ["red shoes 1"]
    assert "Already" in run("block", "add", "SOCKS ", store=location)
    assert run("block", "list", store=location) == "Socks\nscarf\n"
    assert "no new build" in run("block", "remove", "socks", "scarf", store=location)
    assert served(location) == answer(1)
    assert "not on the list" in run("block", "remove", "socks", store=location, exit_code=1)


def test_a_dry_run_changes_nothing(shop, run):
    before = open_store(shop).state()
    assert "would hide 3 suggestions" in run("block", "add", "red", "--dry-run", store=shop)
    assert open_store(shop).state() == before


def test_exact_and_allowed_narrow_a_term(shop, run):
    run("block", "add", "red", store=shop)
    run("block", "add", "--allow", "red socks", store=shop)
    assert served(shop) == ["red socks"]
    assert 'In place of: "red"' in run("block", "add", "--exact", "red", "red scarf", store=shop)
    assert served(shop) == ["red shoes 1", "red socks"]


def test_a_rebuild_is_needed_only_for_what_the_build_left_out(shop, run):
    run("block", "add", "socks", store=shop)
    with new_version(open_store(shop)) as draft:
        assert draft.blocklist.hides_all(["red socks", "red scarf"]) == [True, False]
        write_snapshot(draft.directory, [("red scarf", 1)], version=draft.version)
    run("block", "add", "scarf", store=shop)
    assert "rebuild" not in run("block", "remove", "scarf", store=shop)
    assert "rebuild is needed" in run("block", "add", "--allow", "red socks", store=shop)
    assert "rebuild is needed" in run("block", "remove", "socks", store=shop)


def test_a_printed_list_restores_a_lost_one(shop, run):
    run("block", "add", "--file", "-", store=shop, stdin="red\nhat\texact\nred socks\tallowed\n")
    run("block", "add", "# 1", "keyword", store=shop)
    assert "list stays" in run("block", "replace", "--file", "-", store=shop, stdin="", exit_code=1)
    backup = run("block", "list", store=shop)
    store = open_store(shop)
    store.objects.delete([store.state().documents["blocklist"].key])
    assert "is missing" in run("block", "list", store=shop, exit_code=1)
    run("block", "replace", "--file", "-", store=shop, stdin=backup)
    assert run("block", "list", store=shop) == backup
    assert served(shop) == ["red socks"]
    run("block", "remove", "--file", "-", store=shop, stdin=backup)
    assert run("block", "list", store=shop) == ""


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("terms.txt", "\ufeffsúng\r\n\r\n  red  hat \r\nsúng"),
        ("terms.txt", "su\u0301ng\rred hat\r"),
        ("terms.txt", "# Weapons\nsúng\n#\nred hat\n"),
        ("terms.csv", "sep=;\nTerm;Kind\nsúng;\nred hat;Words\n"),
        ("terms.csv", "Our list\nKind,Term,Why\nwords,súng,a gun\n,red hat,\nexact,,\n"),
        ("terms.csv", '"súng",\n"red hat",\n,\n'),
    ],
)
def test_files_as_they_are_saved(shop, run, tmp_path, name, data):
    (tmp_path / name).write_bytes(data.encode())
    run("block", "add", "--file", tmp_path / name, store=shop)
    assert run("block", "list", store=shop) == "red hat\nsúng\n"


def test_a_long_list_finds_each_line_in_any_spelling(shop):
    chance, store = random.Random(1), open_store(shop)
    words = [f"{start}{number}" for start in ("a", "É", "z", "Я") for number in range(150)]
    listed = {word.lower(): Line(word) for word in chance.sample(words, 500)}
    # Sorted by code point, as earlier releases wrote it.
    store.put(BLOCKLIST, encode_blocklist(Blocklist(Term(text) for text, _ in listed.values())))
    for size in [1, 1, 2, 1, 40] * 8:
        texts = [chance.choice([str.lower, str.upper])(w) for w in chance.sample(words, 2 * size)]
        add = [Line(text, chance.choice([Kind.WORDS, Kind.EXACT])) for text in texts[:size]]
        change_blocklist(store, add=add, remove=map(Line, texts[size:]))
        for text in texts[size:]:
            listed.pop(text.lower(), None)
        for line in add:
            if listed.setdefault(line.text.lower(), line).kind is not line.kind:
                listed[line.text.lower()] = line
        assert sorted(lines_of(store.blocklist())) == sorted(listed.values())


def test_a_block_waits_for_none_of_a_builds_libraries():
    code = "import sys, foretype_cli.commands.block; print({'duckdb', 'pyarrow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_missing_file_is_named(shop, run):
    said = run("block", "add", "--file", "absent.txt", store=shop, exit_code=1)
    assert said == "Error: absent.txt: No such file or directory\n"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("terms.txt", "súng".encode("utf-16"), "not UTF-8"),
        ("terms.txt", "gun".encode("utf-16-le"), "not UTF-8"),
        ("terms.csv", b"gun\nknife,too sharp\n", "line 2: expected only"),
        ("terms.csv", b"gun;dangerous\n", "line 1: expected only"),
        ("terms.csv", b"Our list\n\nTerm\ngun\n", "line 3: this looks like a header"),
        ("terms.txt", b"\x1b[32mgun\x1b[0m\n", "line 1: expected one term"),
        ("terms.txt", b"gun\n...\n", "line 2: '...' holds no word"),
        ("terms.txt", b"sh**\ngambl*\n", "line 2: 'gambl*': * is no wildcard"),
        ("terms.txt", b"x" * 300, "at most 256"),
    ],
)
def test_a_file_that_would_not_block_what_it_means_is_refused(
    shop, run, tmp_path, name, data, cause
):
    (tmp_path / name).write_bytes(data)
    assert cause in run("block", "add", "--file", tmp_path / name, store=shop, exit_code=1)
    assert run("block", "list", store=shop) == ""


def test_a_mistyped_store_does_not_pass_for_a_block(folder, run):
    assert "no store" in run("block", "list", store=folder, exit_code=1)
    assert "There was no store" in run("block", "add", "socks", store=folder)
    publish_editions(folder, 1)
    assert served(folder) == ["red shoes 1", "red scarf"]
