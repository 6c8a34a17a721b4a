"""Rebuilds on a schedule that the history remembers, so that restarts and other workers keep it."""

import logging
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from foretype.errors import ForetypeError
from foretype.snapshot.manifest import Manifest
from foretype.store import Store
from foretype.text.spelling import identity_all
from foretype_builder.live.history import History
from foretype_builder.live.ledger import Ledger
from foretype_builder.logs.safeguards import Safeguards, check_safeguards
from foretype_builder.reading.columns import tag_name
from foretype_builder.settings import Settings

log = logging.getLogger("foretype.live")


def check_sources(store: Store, settings: Settings) -> None:
    """Raises if a rebuild would lack the live version's inputs, tags, markets or safeguards.

    The publish gate is not enough, as it lets a small version lose a source.
    """
    live = store.live_manifest()
    if not live:
        return
    given = settings.sources
    lacking = [
        f"{count} --{kind} (given: {given.get(kind, 0)})"
        for kind, count in live.notes.get("inputs", {}).items()
        if given.get(kind, 0) < count
    ]
    if tags := sorted({*live.tags} - {*identity_all([*map(tag_name, settings.tags)])}):
        lacking.append(f"--tag for {', '.join(tags)}")
    if live.markets and not settings.market:
        lacking.append("--market")
    lacking += Safeguards.read(live).missing_from(Safeguards.of(settings)).values()
    if lacking:
        raise ForetypeError(
            f"a rebuild would drop what the live version {live.version} was built with: "
            f"{', '.join(lacking)}. Give `foretype live` the same inputs and options as "
            "`foretype build`"
        )


def check_policy(live: Manifest | None, settings: Settings) -> None:
    """Raises without the live version's policy. Trends inherit its other safeguards."""
    check_safeguards(live, settings, give_up=("floor", "language"))


def claim_rebuild(history: History, every: float, has_inputs: bool, now: float) -> bool:
    """Whether it is this worker's turn to rebuild, as it is for one worker in each period."""

    def claim(ledger: Ledger) -> bool:
        if abs(now - ledger.rebuilt) < every or not (ledger.parts or has_inputs):
            return False
        ledger.rebuilt = now
        return True

    return history.update(claim)


def rebuild(command: Sequence[str], stopping: threading.Event) -> None:
    """Runs a build in its own process, whose memory is given back and whose crash ends nothing."""
    started = time.monotonic()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if stopping.is_set():
                process.terminate()
                return
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    if process.returncode:
        raise ForetypeError(f"the rebuild ended with {process.returncode}, and is not served")
    log.info("Rebuilt in %.0f s", time.monotonic() - started)
