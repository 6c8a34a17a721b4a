"""Long jobs that share an interpreter with requests, done a moment at a time."""

import asyncio
from collections.abc import Iterator
from time import perf_counter

BURST_SECONDS = 0.00015
REST_SECONDS = 0.001

Steps = Iterator[object]


def run_in_bursts(steps: Steps, seconds: float, loop: asyncio.AbstractEventLoop | None) -> bool:
    """Called from another thread. Takes steps for that long at most; True if they have ended.

    On the loop, the bursts fill the gaps between requests. A mounted app cannot count on its
    host's loop, so there they run in the calling thread, and rest to let go of the interpreter.
    """
    if loop:
        return asyncio.run_coroutine_threadsafe(_in_bursts(steps, seconds, 0), loop).result()
    return asyncio.run(_in_bursts(steps, seconds, REST_SECONDS))


async def _in_bursts(steps: Steps, seconds: float, rest: float) -> bool:
    rested = started = perf_counter()
    for _ in steps:
        if (now := perf_counter()) - rested > BURST_SECONDS:
            if now - started > seconds:
                return False
            await asyncio.sleep(rest)
            rested = perf_counter()
    return True
