"""Changing rules entry by entry, the journal, and undo."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foretype import ForetypeError, Index
from foretype.rules import Rules
from foretype.store import open_store
from foretype_builder.publishing.blocking import Kind, Line, lines_of
from foretype_builder.publishing.editing import Editor
from foretype_builder.publishing.journal import read_record, record_ids
from foretype_builder.publishing.rule_files import (
    Entry,
    edited,
    entries_of,
    entry_of,
    parse_entries,
)
from tests.support.stores import publish, rules_text

FILE = """\
# one
pin:
    gi: gift cards   # two
    # three
    sale: [summer sale,  # four
           "no # comment"]
bury:
- red shoes
# five
- 007  # six

synonyms:
  - [tv, television]
  - trainers: [sneakers, "shoes, running"]
boost: {lamp: 2}
empty:
markets:
  DE:
  fr: {bury: chat}
scheduled:
  - pin:
      bl: black friday  # seven
    from: 2027-11-26
typos_below: 0
# eight"""
TEXTS = st.sampled_from(["no", "a: b", "#1 fan", "it's", "- x", "[áo] thun", 'say "hi", ok', "1e3"])
SCOPES = st.tuples(st.sampled_from(["", "fr"]), st.sampled_from(["", "2027-11-26"]), st.just(""))
ENTRIES = st.builds(
    lambda rule, scope: entry_of([*rule, *scope]),
    st.tuples(st.just("pin"), TEXTS, st.sampled_from(["gi", "sale", "bl", "007"]))
    | st.tuples(st.sampled_from(["bury", "empty"]), TEXTS, st.just(""))
    | st.tuples(st.just("boost"), st.just("sofa"), st.just("3"))
    | st.tuples(st.just("redirect"), TEXTS, st.just("/help#top"))
    | st.tuples(st.just("synonyms"), st.just("a, b"), st.sampled_from(["", "c, d"])),
    SCOPES,
)


def comments(text):
    return sorted(re.findall(r"# (?!comment)\w+", text))


@settings(max_examples=60)
@given(st.lists(ENTRIES, max_size=4), st.sets(st.sampled_from(entries_of(FILE))))
def test_an_edit_changes_its_entries_alone_and_keeps_every_comment(add, remove):
    result = edited(FILE, add=add, remove=remove)
    assert {*entries_of(result)} == {*entries_of(FILE)} - remove | {*add}
    assert comments(result) == comments(FILE)
    emptied = edited(result, remove=entries_of(result))
    assert (entries_of(emptied), comments(emptied)) == ([], comments(FILE))


def test_an_edit_leaves_other_lines_as_they_were_written():
    add = [Entry("pin", "lamp oil", "la"), Entry("bury", "lamp"), Entry("boost", "x", "2", "de")]
    result = edited(FILE, add=add, remove=[Entry("bury", "red shoes")])
    assert result == (
        FILE.replace('comment"]\n', 'comment"]\n    la: lamp oil\n')
        .replace("- red shoes\n", "")
        .replace("# six\n", "# six\n- lamp\n")
        .replace("boost: {lamp: 2}\n", "")
        .replace("  DE:\n", "  DE:\n    boost:\n      x: 2\n")
        + "\n"
    )


def test_a_file_with_an_anchor_is_refused_and_never_garbled():
    with pytest.raises(ForetypeError, match="anchor"):
        edited("bury: &gone [a, b]\nempty: *gone\n", remove=[Entry("bury", "a")])


def test_rules_are_read_from_csv_as_spreadsheets_save_it():
    saved = "\ufeffOur pins\r\n\r\nText;Rule;Value\r\n'=lamp;Pin;la\r\n;;\r\ntv,telly;synonyms;\r\n"
    assert parse_entries("a.csv", saved.encode()) == [
        Entry("pin", "=lamp", "la"),
        Entry("synonyms", "tv, telly"),
    ]
    for row, reason in [
        ("boost,lamp,many", "a boost is a number"),
        ("pin,lamp,la,Nov 2027", "expected a date"),
        ("pin,lamp,la,26/11/2027 09:00", "expected a date"),
        ("pin,lamp,la,3/4/2027", "may be 2027-03-04 or 2027-04-03"),
        ("pin,,la", "expected 1 to 256"),
        ("bury,,", "expected 1 to 256"),
        ("synonyms,,", "expected 2 to 50"),
        ("typos_below,,", "expected 1 to 256"),
        ("bury,a,b,c,d", "more cells"),
        ("hide,lamp", "unknown rule"),
    ]:
        with pytest.raises(ForetypeError, match=f"a.csv, line 2: .*{reason}"):
            parse_entries("a.csv", f"rule,text,value,from\n{row}".encode())


@pytest.mark.parametrize("day", ["26.11.2027", "11/26/27", "2027/11/26", "26 Nov 2027", "46717"])
def test_a_rule_s_day_is_read_as_a_spreadsheet_saves_it(day):
    [entry] = parse_entries("a.csv", f"rule,text,until\nbury,lamp,{day}".encode())
    assert entry.until == "2027-11-26"


def latest(store):
    return read_record(store, record_ids(store)[0])


def test_editors_who_save_at_once_lose_nothing(location):
    publish(location, [("lamp", 1)])

    def save(number):
        editor = Editor(open_store(location), f"editor {number}")
        editor.change_rules(add=[Entry("pin", f"pin {number}", "pi")])
        editor.change_blocklist(add=[Line(f"term {number}")])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(save, range(6)))
    store = open_store(location)
    assert len(Rules.parse(rules_text(store)).pins["pi"]) == len(store.blocklist().terms) == 6
    assert len(record_ids(store)) == 12


def test_undo_takes_back_one_change_and_keeps_later_ones(folder, run):
    publish(folder, [("lamp", 1)])
    store = open_store(folder)
    editor = Editor(store, "Ann", "console")
    run("rules", "set", "-", store=folder, stdin=FILE)
    run("rules", "clear", store=folder)
    editor.undo(latest(store).id)
    assert rules_text(store) == FILE

    editor.change_rules(add=[Entry("bury", "lamp")])
    burying = latest(store)
    assert burying.summary == "Rules: added bury “lamp”; removed boost “lamp” × 2"
    editor.change_rules(add=[later := Entry("pin", "sofa", "so")])
    editor.undo(burying.id)
    assert {*entries_of(rules_text(store))} == {*entries_of(FILE), later}
    assert (latest(store).who, latest(store).undoes) == ("Ann", burying.id)

    run("block", "add", "lamp", store=folder)
    run("block", "add", "--exact", "lamp", store=folder)
    narrowing = latest(store)
    assert narrowing.where == "command line"
    run("block", "add", "sofa", store=folder)
    editor.undo(narrowing.id)
    assert {*lines_of(store.blocklist())} == {Line("lamp", Kind.WORDS), Line("sofa")}


def test_a_publication_and_a_rollback_can_be_undone(folder, run):
    first = publish(folder, [("lamp", 1)])
    second = publish(folder, [("sofa", 1)], publish=False)
    store = open_store(folder)
    run("publish", second, store=folder)
    publication = latest(store)
    run("rollback", store=folder)
    rollback = latest(store)
    with pytest.raises(ForetypeError, match="nothing is left to undo"):
        Editor(store).undo(publication.id)
    Editor(store).undo(rollback.id)
    assert (store.live(), store.state().held) == (second, False)
    Editor(store).undo(publication.id)
    assert Index.open(folder).version == first
