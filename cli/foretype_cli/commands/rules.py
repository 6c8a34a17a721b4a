"""`foretype rules`"""

from collections import Counter
from typing import BinaryIO

import click

from foretype.errors import ForetypeError
from foretype.rules import BURY, MAX_CHARACTERS, Rules
from foretype.store import Store, open_existing_store
from foretype.store.documents import RULES
from foretype.wording import counted
from foretype_builder.publishing.editing import Editor
from foretype_builder.publishing.rule_checks import rule_warnings
from foretype_cli.options import option, store_option

SHOWN = 20

file_argument = click.argument("file", type=click.File("rb"))


@click.group(short_help="Pin, boost and bury suggestions, and set synonyms.")
def command() -> None:
    """Pin, boost and bury suggestions, set synonyms, and fill the empty box, with no rebuild."""


@command.command()
@store_option
def show(store: str) -> None:
    """Print the rules as they were written, comments and all."""
    if data := open_existing_store(store).document(RULES):
        click.echo(data, nl=False)
    else:
        click.echo("There are no rules.", err=True)


@command.command()
@file_argument
@option("--store", metavar="STORE", help="Also compare with its live version and blocklist.")
def check(file: BinaryIO, store: str | None) -> None:
    """Check a YAML file of rules, and change nothing. - is standard input."""
    _, rules = _read(file)
    click.echo(f"The rules are valid: {_summary(rules)}.")
    if store:
        _echo_warnings(open_existing_store(store), rules)


@command.command("set")
@file_argument
@store_option
def set_rules(file: BinaryIO, store: str) -> None:
    """Check a YAML file of rules, and make it the store's rules. - is standard input."""
    text, rules = _read(file)
    if not text.strip():  # most likely the output of a command that failed
        raise ForetypeError("the file is empty. To remove all rules: `foretype rules clear`")
    opened = open_existing_store(store)
    Editor(opened).replace_rules(text)
    click.echo(f"The rules are live: {_summary(rules)}.")
    _echo_warnings(opened, rules)


@command.command()
@store_option
def clear(store: str) -> None:
    """Remove all rules."""
    Editor(open_existing_store(store)).replace_rules("")
    click.echo("There are no rules now.")


def _read(file: BinaryIO) -> tuple[str, Rules]:
    name = getattr(file, "name", "-")
    data = file.read(4 * MAX_CHARACTERS)
    if file.read(1):
        raise ForetypeError(f"{name}: rules have at most {MAX_CHARACTERS:,} characters")
    try:
        text = data.decode("utf-8-sig")
        return text, Rules.parse(text)
    except UnicodeDecodeError as error:
        raise ForetypeError(f"{name} is not UTF-8 ({error.reason}): save it as UTF-8") from None
    except ForetypeError as error:
        raise ForetypeError(name + str(error).removeprefix("rules")) from None


def _summary(rules: Rules) -> str:
    counts: Counter[str] = Counter()
    for part in rules.parts():
        buried = sum(factor == BURY for factor in part.factors.values())
        counts["pin"] += sum(map(len, part.pins.values()))
        counts["boost"] += len(part.factors) - buried + len(part.tag_factors)
        counts["buried phrase"] += buried
        counts["synonym"] += len(part.synonyms)
        counts["redirect"] += len(part.redirects)
        counts["empty-box suggestion"] += len(part.empty)
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if rules.typos_below != Rules().typos_below:
        parts.append(f"typos_below {rules.typos_below}")
    return ", ".join(parts) or "they change nothing"


def _echo_warnings(store: Store, rules: Rules) -> None:
    try:
        found = [*rule_warnings(rules, store.snapshot(store.live()), store.blocklist())]
    except ForetypeError as error:
        click.echo(f"Cannot compare them with the live version: {error}", err=True)
        return
    for warning in found[:SHOWN]:
        click.echo(f"Note: {warning}.")
    if len(found) > SHOWN:
        click.echo(f"And {counted(len(found) - SHOWN, 'more note')}.")
