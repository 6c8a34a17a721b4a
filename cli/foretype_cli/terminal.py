"""How commands behave in a terminal: their tables, and how they end on a signal."""

import signal
import sys
from collections.abc import Sequence

import click


def echo_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints it plainly, so that it can be piped."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def exit_on(*signals: signal.Signals, code: int | None = None) -> None:
    """Makes them end the command as Ctrl+C does, with its clean-up. The code is 128 + signal."""
    for each in signals:
        signal.signal(each, lambda number, _: sys.exit(128 + number if code is None else code))
