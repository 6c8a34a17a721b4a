"""Counts and times, as messages give them."""

import time


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:,.10g} {noun if count == 1 else plural or noun + 's'}"


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(seconds))


def duration(seconds: float) -> str:
    for unit, length in ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
