"""`foretype diff`"""

import click
from rich.filesize import decimal

from foretype.index import Index
from foretype.snapshot.manifest import Manifest
from foretype.store import Store, open_store
from foretype.store.documents import TRENDS
from foretype_builder.publishing.diff import ChangedList, compare, usual_pair
from foretype_builder.publishing.publish import require_version
from foretype_cli.options import option, store_option
from foretype_cli.terminal import echo_table


@click.command()
@click.argument("versions", nargs=-1, metavar="[[OLD] NEW]")
@store_option
@option("--prefix", "prefixes", multiple=True, help="Compare this typed text. Repeatable.")
@option("--examples", type=click.IntRange(0), default=10, help="How many changed lists to show.")
def command(
    versions: tuple[str, ...], store: str, prefixes: tuple[str, ...], examples: int
) -> None:
    """Show what visitors would see change from one version to another.

    OLD is the live version unless named. With no version named, compares the live one with a
    newer one that is not served, or else the one served before with the live one.
    """
    opened = open_store(store)
    pair = _pair(opened, versions)
    documents = opened.documents(without=[TRENDS])  # they expire, and could mask a loss
    old, new = (Index(opened.snapshot(name), **documents) for name in pair)
    _echo_counts(old.snapshot.manifest, new.snapshot.manifest)
    difference = compare(old, new, list(prefixes))
    changed = difference.changed
    click.echo(
        f"\nOf {difference.prefixes:,} {'given' if prefixes else 'popular'} prefixes, "
        f"{len(changed):,} get another list: "
        f"{sum(change.before[:1] != change.after[:1] for change in changed):,} another first row, "
        f"{sum(not change.after for change in changed):,} none at all."
    )
    for change in changed if prefixes else difference.highlights(examples):
        _echo_change(change)


def _pair(store: Store, named: tuple[str, ...]) -> tuple[str, ...]:
    if len(named) > 2:
        raise click.UsageError("name at most two versions")
    state = store.existing_state()
    for version in named:
        require_version(store, state, version)
    if named:
        return named if len(named) == 2 else (store.live(), *named)
    return usual_pair(store)


def _echo_counts(old: Manifest, new: Manifest) -> None:
    counts = {"phrases": (old.phrases, new.phrases)} | {
        f"  from {source}": (old.sources.get(source, 0), new.sources.get(source, 0))
        for source in old.sources | new.sources
    }
    echo_table(
        [
            ["", old.version, new.version, ""],
            *([name, f"{a:,}", f"{b:,}", f"{b - a:+,}"] for name, (a, b) in counts.items()),
            ["size", decimal(old.size), decimal(new.size), ""],
        ]
    )


def _echo_change(change: ChangedList) -> None:
    click.echo(f'\n"{change.prefix}"')
    for text in change.gone:
        click.secho(f"  - {text}", fg="red")
    for row, text in enumerate(change.after):
        if text in change.new:
            click.secho(f"  + {text} (row {row + 1})", fg="green")
        elif (was := change.before.index(text)) != row and not (change.gone or change.new):
            click.echo(f"    {text} (row {was + 1} to {row + 1})")
