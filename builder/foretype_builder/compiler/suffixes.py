"""Sorts word starts by the text that follows them, a few bytes at a time."""

import numpy as np
from numpy.typing import NDArray

from foretype.snapshot.layout import Integers

_FIRST_BYTES = np.array([(1 << 64) - (1 << 64 - 8 * count) for count in range(9)], np.uint64)

_WIDTH = np.repeat(np.array([1, 2, 3, 4], np.uint8), [0xC0, 0x20, 0x10, 0x10])
_LEAD_BITS = np.array([0, 0x7F, 0x1F, 0x0F, 0x07], np.uint32)


class Utf8:
    """Reads many places of one buffer at once."""

    def __init__(self, text: bytes | bytearray) -> None:
        """Takes over a bytearray, which spares a copy of it."""
        text += bytes(8)
        self.bytes = np.frombuffer(text, np.uint8)
        self._eights: Integers = np.ndarray(len(text) - 8, ">u8", text, strides=1)

    def heads(self, places: Integers, left: Integers) -> NDArray[np.uint64]:
        """Up to eight bytes, of those that are `left`, as numbers that sort as the bytes do."""
        eights: NDArray[np.uint64] = self._eights[places].astype(np.uint64)
        return eights & _FIRST_BYTES.take(left, mode="clip")

    def letters(self, places: Integers) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        """The code point that starts at each place, and its width in bytes."""
        leads = self.bytes.take(places)
        letters, widths = leads.astype(np.uint32), _WIDTH.take(leads)
        wide = np.flatnonzero(leads > 127)
        letters[wide] &= _LEAD_BITS[widths[wide]]
        for following in 1, 2, 3:
            letters[wide] = letters[wide] << 6 | self.bytes[places[wide] + following] & 63
            wide = wide[widths[wide] > following + 1]
        return letters, widths


def sorted_order(text: Utf8, places: Integers, left: Integers) -> Integers:
    """Each round sorts only the runs that are still tied, by run and next bytes in one number."""
    order = np.arange(len(places))
    tied = order.copy()
    runs = np.zeros(len(places), np.uint64)
    done = 0
    while len(tied):
        step = (64 - int(runs[-1]).bit_length()) // 8
        words = order[tied]
        keys = text.heads(places[words] + done, left[words] - done) >> 64 - 8 * step
        keys |= runs << 8 * step
        by_key = keys.argsort()
        order[tied] = words = words[by_key]
        keys = keys[by_key]
        done += step
        differs = np.concatenate(([True], keys[1:] != keys[:-1], [True]))
        still_tied = ~(differs[:-1] & differs[1:]) & (left[words] > done)
        tied = tied[still_tied]
        runs = differs[:-1][still_tied].cumsum(dtype=np.uint64)
    return order
