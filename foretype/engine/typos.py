"""Finds each text that is an edit or two from the typed one, and that a key starts with.

It walks along the text and tries every edit at every place. While many keys start as the text does,
the prefix filter says which letters may come next. Once few do, they are read. Nothing is cut short
by a budget, so the result does not depend on what else a shard holds.
"""

from typing import final

from foretype.native import code_at, decode, lowest_bit
from foretype.snapshot.layout import HOT, LOOKAHEAD, SPACE
from foretype.snapshot.prefix_filter import PrefixFilter
from foretype.snapshot.segment import Segment
from foretype.snapshot.shard import Shard
from foretype.text.characters import alphabet_of
from foretype.text.keys import utf8_size

_SMALL_ALPHABET = 200
_LETTERS_AT_ONCE = 62
_NO_LETTER = 0
_FEW_ENTRIES = 512


@final
class Cursor:
    """A place in a text, and what is known of the letters before it."""

    def __init__(self) -> None:
        self.depth: int = 0
        """How many letters they are."""
        self.size: int = 0
        """How many bytes."""
        self.hashed: int = 0
        self.reach: int = 0
        """The prefix filter knows this many letters of whatever starts so."""
        self.lo: int = 0
        self.hi: int = 0
        """A range that holds all that starts so. It is empty if nothing does."""

    def move_to(self, other: Cursor) -> None:
        self.depth, self.size, self.hashed = other.depth, other.size, other.hashed
        self.reach, self.lo, self.hi = other.reach, other.lo, other.hi


@final
class TypoSearch:
    def __init__(self, shard: Shard, alphabets: set[str]) -> None:
        """A typo may have lost or replaced any letter of the `alphabets`."""
        self._segment: Segment = shard.segment
        self._prefixes: PrefixFilter = shard.prefix_filter
        self._alphabets: set[str] = alphabets
        self._letters: str = "".join([shard.alphabets.get(name, "") for name in alphabets])
        # Before this depth, trying a small alphabet costs less than finding a cursor's own range.
        is_small = len(self._letters) < _SMALL_ALPHABET
        self._exact_depth: int = self._prefixes.reach - 1 if is_small else 1
        self._last_letters: int = 0
        """How far from the end of the text the last edit can be."""
        self._is_one_word: bool = False
        """Whether the text is a whole word, so that guesses are wanted at its end too."""
        self._after_first: Cursor = Cursor()
        self._after_last: Cursor = Cursor()
        self._found: set[str] = set()

    def near(self, typed: str, edits: int) -> set[str]:
        cursor = Cursor()
        cursor.reach, cursor.hi = self._prefixes.reach, self._segment.entries.count
        self._is_one_word = typed.find(" ") == len(typed) - 1
        self._last_letters = len(typed) if edits == 1 else self._unknown_ending(typed)
        self._walk(typed, typed.encode(), cursor, edits == 1)
        return self._found

    def _unknown_ending(self, typed: str) -> int:
        """How many letters from the end the second of two edits can be.

        If the shard has the last few typed words nowhere, or only after quite other text, an edit
        must change them, or the space before them, or swap that with the letter before.
        """
        for space in range(len(typed) - 2, 0, -1):
            if typed[space] == " ":
                lo, hi = self._segment.find(typed[space + 1 :].encode())
                is_few = hi - lo <= _FEW_ENTRIES and typed.isascii()
                if lo == hi or (is_few and not self._may_precede(typed[: space + 1], lo, hi)):
                    return len(typed) - space + 1
        return len(typed) + 1

    def _may_precede(self, head: str, lo: int, hi: int) -> bool:
        """Whether ASCII text may be two edits from what stands before any of these entries.

        All but two of its letters would then be found within two bytes of their own place.
        """
        segment = self._segment
        for number in range(lo, hi):
            start = segment.place_of(number) - len(head)
            missing: int = 0
            at: int = 0
            while at < len(head) and missing <= 2:
                missing += not _has_near(segment, start + at, code_at(head, at))
                at += 1
            if missing <= 2:
                return True
        return False

    def _walk(self, text: str, key: bytes, cursor: Cursor, is_last: bool) -> None:
        """Tries an edit at each place from the cursor on, while a key starts as the text does."""
        following = Cursor()
        while cursor.depth < len(text) and cursor.lo < cursor.hi:
            is_exact = cursor.depth >= self._exact_depth
            following.move_to(cursor)
            self._step(following, code_at(text, cursor.depth))
            # The last shared byte may be a space that stands for the end of a key.
            self._narrow(following, key, cursor.size - 1 if is_exact else 0)
            # Where every key goes on as typed, an edit can as well be made later.
            can_wait = is_exact and following.hi - following.lo == cursor.hi - cursor.lo
            is_too_early = is_last and len(text) - cursor.depth > self._last_letters
            if not can_wait and not is_too_early:
                self._guess_letters(text, cursor, is_last)
                self._drop_and_swap(text, cursor, is_last)
            cursor.move_to(following)

    def _step(self, cursor: Cursor, letter: int) -> None:
        cursor.hashed += self._prefixes.term(letter, cursor.depth)
        cursor.depth += 1
        cursor.size += utf8_size(letter)
        is_known = cursor.depth <= cursor.reach
        if is_known and not self._prefixes.may_hold(cursor.hashed, cursor.depth):
            cursor.hi = cursor.lo

    def _narrow(self, cursor: Cursor, key: bytes, shared: int) -> None:
        if cursor.lo < cursor.hi and cursor.depth >= self._exact_depth:
            lo, hi = self._segment.find_within(key, cursor.size, shared, cursor.lo, cursor.hi)
            cursor.lo, cursor.hi = lo, hi
            if hi - lo > HOT:
                cursor.reach = max(cursor.reach, cursor.depth + LOOKAHEAD)

    def _drop_and_swap(self, text: str, cursor: Cursor, is_last: bool) -> None:
        """Tries the letter at the cursor as one too many, and as swapped with the next."""
        at = cursor.depth
        letter = code_at(text, at)
        if at + 1 == len(text) or code_at(text, at + 1) != letter:
            self._try(text, cursor, _NO_LETTER, _NO_LETTER, at + 1, is_last)
            if at + 1 < len(text):
                self._try(text, cursor, code_at(text, at + 1), letter, at + 2, is_last)
        elif not is_last and (at + 2 == len(text) or code_at(text, at + 2) != letter):
            # Of like letters in a row, only the last ones are tried as extra.
            self._try(text, cursor, _NO_LETTER, _NO_LETTER, at + 1, is_last)

    def _guess_letters(self, text: str, cursor: Cursor, is_last: bool) -> None:
        """Tries each letter that may belong before the one at the cursor, or in its place."""
        at = cursor.depth
        # Leaving the last letter out finds all that a guess would, unless a number ends there.
        is_at_end = at + 1 == len(text) and not self._is_one_word
        if is_at_end and not ("0" <= text[at] <= "9" or "0" <= text[at - 1] <= "9"):
            return
        typed: int = code_at(text, at)
        letters: str = self._letters
        is_unknown = at >= cursor.reach
        if is_unknown or (cursor.hi - cursor.lo <= HOT and len(letters) >= _SMALL_ALPHABET):
            letters = self._next_letters(text, cursor)
        # The text after an edit rules it out only up to where another edit may come.
        reach: int = cursor.reach if is_last else min(cursor.reach, len(text) - self._last_letters)
        while letters:
            some: str = letters[:_LETTERS_AT_ONCE]
            letters = letters[len(some) :]
            for resume in range(at, at + 2):
                passed: int = -1
                if not is_unknown:
                    passed = self._prefixes.fitting(some, cursor.hashed, at, text, resume, reach)
                while passed and lowest_bit(passed) < len(some):
                    letter: int = code_at(some, len(some) - 1 - lowest_bit(passed))
                    passed &= passed - 1
                    if letter != typed:
                        self._try(text, cursor, letter, _NO_LETTER, resume, is_last)

    def _next_letters(self, text: str, cursor: Cursor) -> str:
        """The letters of the text's alphabets that follow in the cursor's range."""
        segment, head, lo = self._segment, text[: cursor.depth], cursor.lo
        letters: list[str] = []
        letter: str = "\0"
        while True:
            beyond: bytes = (head + chr(ord(letter) + 1)).encode("utf-8", "surrogatepass")
            lo = segment.first_from(beyond, max(cursor.size - 1, 0), lo, cursor.hi)
            if lo == cursor.hi:
                return "".join(letters)
            place = segment.place_of(lo) + cursor.size
            byte = segment.key_byte(place)
            if byte < 0x80:
                letter = chr(max(byte, SPACE))
            else:
                size = 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
                letter = decode(segment.records, place, place + size)
            if alphabet_of(letter) in self._alphabets:
                letters.append(letter)

    def _try(
        self, text: str, cursor: Cursor, first: int, second: int, resume: int, is_last: bool
    ) -> None:
        """Tries the text with up to two letters in place of those from the cursor to `resume`."""
        after = self._after_last if is_last else self._after_first
        after.move_to(cursor)
        if first != _NO_LETTER:
            self._step(after, first)
        if second != _NO_LETTER:
            self._step(after, second)
        if after.lo == after.hi or (
            is_last
            and not self._prefixes.may_go_on(after.hashed, after.depth, text, resume, after.reach)
        ):
            return
        letters = (chr(first) + chr(second) if second else chr(first)) if first else ""
        edited: str = f"{text[: cursor.depth]}{letters}{text[resume:]}"
        key: bytes = edited.encode()
        if not is_last:
            self._narrow(after, key, 0)
            self._walk(edited, key, after, True)
            return
        lo, hi = self._segment.find_within(key, len(key), 0, after.lo, after.hi)
        if lo < hi:
            self._found.add(edited)


def _has_near(segment: Segment, place: int, letter: int) -> bool:
    for near in range(max(place - 2, 0), min(place + 3, len(segment.records))):
        if segment.key_byte(near) == letter:
            return True
    return False
