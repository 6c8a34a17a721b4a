"""The lists of rules and of trends, what a new rule would change, and the rules' own file."""

import time
from contextlib import suppress
from typing import NamedTuple

from starlette.responses import Response

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.rules import Rules, moment_of
from foretype.store.documents import RULES
from foretype.text.keys import WORD
from foretype.text.spelling import MAX_LENGTH, identity_of, tidy_all
from foretype.wording import counted
from foretype_builder.live.trends import read_trends
from foretype_builder.publishing.diff import Difference, compare
from foretype_builder.publishing.editing import ChangedMeanwhileError
from foretype_builder.publishing.rule_checks import rule_warnings
from foretype_builder.publishing.rule_files import (
    COLUMNS,
    Entry,
    difference,
    edited,
    entry_of,
    parse_entries,
)
from foretype_builder.spreadsheets import as_csv
from foretype_console.store_view import markets_of, plain_key
from foretype_console.visit import Visit, download, link, route

TYPED_LENGTH = 12
"""A preview types this much of each word that a rule names."""


class Form(NamedTuple):
    """How the console asks for a rule of one section."""

    list: str
    title: str
    help: str
    text: str
    value: str | None = None
    default: str = ""


FORMS = {
    "pin": Form(
        "pins",
        "Pin a phrase",
        "It comes first at that text, and for as long as further typing matches it.",
        "Phrase",
        "When a visitor has typed",
    ),
    "boost": Form(
        "pins",
        "Boost a phrase",
        "Its score is multiplied wherever it matches. A factor below 1 lowers it.",
        "Phrase",
        "Factor",
        "3",
    ),
    "boost_all": Form(
        "pins",
        "Boost a brand or category",
        "The score of everything of that brand or category is multiplied.",
        "Name, or a tag such as colour:red",
        "Factor",
        "3",
    ),
    "bury": Form("pins", "Bury a phrase", "It still shows, but after every other match.", "Phrase"),
    "empty": Form("pins", "Fill the empty box", "It shows before anything is typed.", "Phrase"),
    "synonyms": Form(
        "synonyms",
        "Add synonyms",
        "Each word finds the others. For one way only, give one word and what it also finds.",
        "Words, with commas between them",
        "Also finds (optional)",
    ),
    "redirect": Form(
        "redirects",
        "Add a redirect",
        "The phrase is suggested from its fourth letter on, and picking it opens the page.",
        "Phrase",
        "Page, such as /help/returns",
    ),
}


def listing(visit: Visit) -> Response:
    wanted = plain_key(visit["q"][:MAX_LENGTH])
    entries = [entry for entry in _listed(visit) if not wanted or wanted in plain_key(str(entry))]
    name = visit["list"] or "pins"
    forms = {section: form for section, form in FORMS.items() if form.list == name}
    return visit.render(
        "rules", name=name, forms=forms, entries=visit.paged(entries), timing=_timing
    )


def preview(visit: Visit, error: ForetypeError | None = None) -> Response:
    if visit["rule"] not in FORMS:
        raise ForetypeError(f"a rule is one of: {', '.join(FORMS)}")
    form, index = FORMS[visit["rule"]], visit.index()
    visit.fields.setdefault("value", form.default)
    effect, notes = None, []
    try:
        if visit["text"] and not error:
            entry = _entry(visit)
            effect = _effect(visit, entry)
            notes = [
                *rule_warnings(
                    Rules.parse(edited("", add=[entry])), index.snapshot, index.blocklist
                )
            ]
    except ForetypeError as reason:
        error = reason
    markets = markets_of(index)
    values = {"form": form, "markets": markets, "effect": effect, "notes": notes, "error": error}
    status = 400 if error and visit.request.method == "POST" else 200
    return visit.render("rule", status, tags=index.tags, **values)


def add(visit: Visit) -> Response:
    try:
        visit.editor.change_rules(add=[entry := _entry(visit)])
    except ForetypeError as error:
        return preview(visit, error)
    return visit.done(_list_of(entry), f"Saved: {entry}.")


def remove(visit: Visit) -> Response:
    entry = Entry(*(visit[column] for column in COLUMNS))
    was_there = visit.editor.change_rules(remove=[entry])
    return visit.done(_list_of(entry), f"{'Removed' if was_there else 'Already gone'}: {entry}.")


def import_csv(visit: Visit) -> Response:
    visit.editor.change_rules(add=(entries := parse_entries(*visit.upload())))
    return visit.done("/rules", f"Imported {counted(len(entries), 'rule')}.")


def export_csv(visit: Visit) -> Response:
    return download("rules.csv", as_csv(COLUMNS, _listed(visit)))


def show_file(visit: Visit) -> Response:
    text = visit.contents.rules_text
    return visit.render("file", text=text, basis=text, error=None, theirs=None)


def save_file(visit: Visit) -> Response:
    text, basis, current = visit["text"], visit["basis"], visit.contents.rules_text
    try:
        # A browser sends every line end alike, whichever the file has.
        visit.editor.replace_rules(
            text, current if current.replace("\r\n", "\n") == basis else basis
        )
    except ChangedMeanwhileError:
        current = visit.console.view.contents().rules_text
        with suppress(ForetypeError):  # their file is shown in any case
            Rules.parse(basis)
            Rules.parse(current)
            added, removed = difference(basis, current)
            text = edited(text, add=added, remove=removed)
        return visit.render("file", 409, text=text, basis=current, error=None, theirs=current)
    except ForetypeError as error:
        return visit.render("file", 400, text=text, basis=basis, error=error, theirs=None)
    return visit.done("/rules/file", "The rules are saved.")


def trends(visit: Visit) -> Response:
    document, wanted = read_trends(visit.console.store), plain_key(visit["q"][:MAX_LENGTH])
    found = [trend for trend in document.trends(time.time()) if wanted in plain_key(trend["text"])]
    return visit.render("trends", document=document, trends=visit.paged(found))


def trends_csv(visit: Visit) -> Response:
    columns, found = ("text", "searches", "weight"), read_trends(visit.console.store)
    rows = ([trend[column] for column in columns] for trend in found.trends(time.time()))
    return download("trends.csv", as_csv(columns, rows))


def clear_trends(visit: Visit) -> Response:
    visit.editor.clear_trends()
    return visit.done("/trends", "The trends are cleared, and paused.")


def resume_trends(visit: Visit) -> Response:
    visit.editor.resume_trends()
    return visit.done("/trends", "Searches count towards trends from now on.")


def _entry(visit: Visit) -> Entry:
    cells = {column: visit[column] for column in COLUMNS}
    if cells["rule"] == "boost_all" and ":" not in cells["text"]:
        cells["text"] = _tag_named(cells["text"].strip(), visit.index())
    return entry_of([*cells.values()])


def _tag_named(value: str, index: Index) -> str:
    """Finds the tag with that value: an editor who writes `Acme` means `brand:Acme`."""
    shards, wanted = [each.shard for each in index.searchers()], identity_of(tidy_all([value])[0])
    names = [name for name in index.tags if any(s.tagged(f"{name}:{wanted}").any() for s in shards)]
    if not names:
        raise ForetypeError(f"the live version has no brand or category called “{value}”")
    tags = [f"{name}:{value}" for name in names]
    if len(tags) > 1:
        raise ForetypeError(f"say which you mean: {' or '.join(tags)}")
    return tags[0]


def _list_of(entry: Entry) -> str:
    return link("/rules", list=FORMS.get(entry.section, FORMS["pin"]).list)


def _listed(visit: Visit) -> list[Entry]:
    sections = [name for name, form in FORMS.items() if form.list == (visit["list"] or "pins")]
    return [entry for entry in visit.contents.entries if entry.section in sections]


def _timing(entry: Entry) -> str:
    if entry.start and time.time() < moment_of(entry.start, is_end=False):
        return "not yet"
    return "over" if entry.until and time.time() >= moment_of(entry.until, is_end=True) else ""


def _effect(visit: Visit, entry: Entry) -> Difference:
    """The lists that the entry changes on its first day."""
    contents, live = visit.contents, visit.index()
    start = max(time.time(), moment_of(entry.start, is_end=False) if entry.start else 0)
    before = contents.documents.get(RULES) or Rules()
    after = Rules.parse(edited(contents.rules_text, add=[entry]))
    old, new = (
        Index(live.snapshot, **{**contents.documents, RULES: rules.at(start)}, previous=live)
        for rules in (before, after)
    )
    return compare(old, new, _keystrokes(entry), entry.market)


def _keystrokes(entry: Entry) -> list[str]:
    """What to type to see the entry at work. An empty list stands for the popular prefixes."""
    if entry.section in ("empty", "boost_all"):
        return [""] if entry.section == "empty" else []
    texts = entry.text.split(",") if entry.section == "synonyms" else [entry.text]
    tails = [text[word.start() :].lower() for text in texts for word in WORD.finditer(text)]
    typed = [tail[:length].strip() for tail in tails for length in range(1, TYPED_LENGTH + 1)]
    return [*dict.fromkeys([entry.value, *typed] if entry.section == "pin" else typed)]


ROUTES = [
    route("GET", "/rules", listing),
    route("GET", "/rules.csv", export_csv),
    route("GET", "/rules/new", preview),
    route("POST", "/rules/new", add),
    route("POST", "/rules/remove", remove),
    route("POST", "/rules/import", import_csv),
    route("GET", "/rules/file", show_file),
    route("POST", "/rules/file", save_file),
    route("GET", "/trends", trends),
    route("GET", "/trends.csv", trends_csv),
    route("POST", "/trends/clear", clear_trends),
    route("POST", "/trends/resume", resume_trends),
]
