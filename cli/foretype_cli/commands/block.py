"""`foretype block`"""

import click

from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.store import Store, open_existing_store, open_store
from foretype.wording import counted
from foretype_builder.publishing.blocking import (
    Change,
    Kind,
    Line,
    blocklist_of,
    by_identity,
    change_blocklist,
    checked,
    lines_of,
    needs_rebuild,
)
from foretype_builder.publishing.editing import Editor
from foretype_builder.publishing.term_files import format_line, parse_lines
from foretype_cli.options import combined, option, store_option

SHOWN = 5

file_option = option(
    "--file",
    type=click.Path(allow_dash=True),
    help="Read terms from a file, one a line; - is standard input.",
)
term_options = combined(
    click.argument("terms", nargs=-1, metavar="[TERM]..."),
    store_option,
    file_option,
    option("--allow", is_flag=True, help="The allow list: phrases that stay despite a term."),
    option("--dry-run", is_flag=True, help="Say what would happen, and change nothing."),
)


@click.group(short_help="Hide suggestions on every node, with no rebuild.")
def command() -> None:
    """Hide suggestions on every node, within seconds and with no rebuild."""


@command.command(short_help="Hide every suggestion that holds TERM.")
@term_options
@option("--exact", is_flag=True, help="Hide only the suggestion that is the term and no more.")
def add(
    terms: tuple[str, ...],
    store: str,
    file: str | None,
    allow: bool,
    dry_run: bool,
    exact: bool,
) -> None:
    """Hide every suggestion that holds TERM as whole words. Quote a term of several words."""
    if allow and exact:
        raise click.UsageError("--allow and --exact do not go together")
    lines = _read(terms, file, Kind.ALLOWED if allow else Kind.EXACT if exact else Kind.WORDS)
    opened = open_store(store)
    if not dry_run and opened.create():
        click.echo(f"There was no store at {store}, so this started one.")
    change = _change(opened, dry_run, add=lines)
    _echo_lines("Would add" if dry_run else "Added", change.added)
    _echo_lines("In place of", change.removed)
    if not change.added:
        click.echo("Already on the list.")
    if any(line.kind is not Kind.ALLOWED for line in lines):
        allowed = [Line(text, Kind.ALLOWED) for text in opened.blocklist().allowed]
        _echo_hidden(opened, lines + allowed, dry_run)
    _echo_rebuild(opened, change)


@command.command()
@term_options
def remove(
    terms: tuple[str, ...], store: str, file: str | None, allow: bool, dry_run: bool
) -> None:
    """Take TERM off the list."""
    lines = _read(terms, file, Kind.ALLOWED if allow else Kind.WORDS)
    opened = open_existing_store(store)
    change = _change(opened, dry_run, remove=lines)
    removed = by_identity(change.removed)
    unknown = [line for identity, line in by_identity(lines).items() if identity not in removed]
    if not removed:
        raise ForetypeError(f"not on the list: {_named(unknown)}. See `foretype block list`.")
    _echo_lines("Would remove" if dry_run else "Removed", change.removed)
    _echo_lines("Not on the list", unknown)
    if not _echo_rebuild(opened, change):
        click.echo("The live version needs no new build for this.")


@command.command("list")
@store_option
def list_terms(store: str) -> None:
    """Print the list, in the form that --file reads."""
    if lines := sorted(lines_of(open_existing_store(store).blocklist())):
        click.echo("\n".join(map(format_line, lines)))


@command.command()
@store_option
@file_option
def replace(store: str, file: str | None) -> None:
    """Make a file the whole list. This also restores a list that is lost or damaged."""
    if file is None:
        raise click.UsageError("give the new list with --file")
    if not (lines := _read_file(file, Kind.WORDS)):  # as a failed export leaves it
        raise ForetypeError(
            f"{file} has no terms, so the list stays. To unblock everything: "
            "`foretype block list | foretype block remove --file -`"
        )
    length = Editor(open_store(store)).replace_blocklist(lines)
    click.echo(f"The list now has {counted(length, 'line')}.")


def _change(store: Store, dry_run: bool, **lines: list[Line]) -> Change:
    if dry_run:
        return change_blocklist(store, dry_run=True, **lines)
    return Editor(store).change_blocklist(**lines)


def _read(terms: tuple[str, ...], file: str | None, kind: Kind) -> list[Line]:
    lines = checked([Line(term, kind) for term in terms])
    if file:
        lines += _read_file(file, kind)
    if not lines:
        raise click.UsageError(f"{file} has no terms" if file else "give a TERM, or --file")
    return lines


def _read_file(name: str, kind: Kind) -> list[Line]:
    with click.open_file(name, "rb") as file:
        return parse_lines(name, file.read(), kind)


def _named(lines: list[Line]) -> str:
    names = [
        f'"{text}"' + ("" if kind is Kind.WORDS else f" ({kind})") for text, kind in lines[:SHOWN]
    ]
    more = f" and {len(lines) - SHOWN:,} more" if len(lines) > SHOWN else ""
    return ", ".join(names) + more


def _echo_lines(verb: str, lines: list[Line]) -> None:
    if lines:
        click.echo(f"{verb}: {_named(lines)}")


def _echo_hidden(store: Store, lines: list[Line], dry_run: bool) -> None:
    """Prints what the lines hide. Call it after the change, which no download should hold up."""
    try:
        snapshot = store.snapshot(store.live())
    except ForetypeError as error:
        click.echo(f"Cannot count what this hides: {error}", err=True)
        return
    count, top = Index(snapshot, blocklist_of(lines)).hidden(SHOWN)
    verb = "would hide" if dry_run else "hides"
    click.echo(f"This {verb} {counted(count, 'suggestion')}" + (", led by:" if top else "."))
    for text in top:
        click.echo(f"  {text}")


def _echo_rebuild(store: Store, change: Change) -> bool:
    if needed := needs_rebuild(store, change):
        click.echo(
            "A rebuild is needed: the live version was built under the old list, "
            "and the phrases that it left out return only with the next `foretype build`."
        )
    return needed
