"""Ending a command on a signal, so that it cleans up as it does after Ctrl+C."""

import signal
import sys


def exit_on(*signals: signal.Signals, code: int | None = None) -> None:
    """Unhandled, they would skip every `with` block's clean-up. The usual code is 128 + signal."""
    for each in signals:
        signal.signal(each, lambda number, _: sys.exit(128 + number if code is None else code))
