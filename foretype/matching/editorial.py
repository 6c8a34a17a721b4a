"""What the editor's pins and synonyms make of typed text."""

from foretype.blocklist import Blocklist
from foretype.matching.beginnings import Beginnings
from foretype.rules import Rules
from foretype.text.keys import WORD, is_unspaced, spellings_of_all, to_key

MAX_REWRITES = 8


class Editorial:
    def __init__(self, rules: Rules, blocklist: Blocklist) -> None:
        def unblocked(texts: list[str]) -> list[str]:
            hidden = blocklist.hides_all(texts)
            return [text for text, is_hidden in zip(texts, hidden, strict=True) if not is_hidden]

        self._reweighed = Beginnings([*rules.factors])
        self.empty = unblocked(rules.empty)
        self._pins = {
            prefix: {text: _spaced_keys(text) for text in unblocked(texts)}
            for prefix, texts in rules.pins.items()
        }
        self._pin_lengths = sorted({*map(len, self._pins)}, reverse=True)
        self._synonyms = rules.synonyms
        self._lengths: dict[str, list[int]] = {}
        """By first word, how long the synonyms that start with it are."""
        for words in rules.synonyms:
            lengths = self._lengths.setdefault(WORD.findall(words)[0], [])
            if len(words) not in lengths:
                lengths.append(len(words))

    def may_change(self, letters: bytes) -> bool:
        typed = letters.decode()
        return self._reweighed.may_match(letters) or bool(
            self.pinned(typed) or self.rewrites(typed)
        )

    def all_pinned(self) -> list[str]:
        """The texts that may show without matching what was typed."""
        return [*self.empty, *(text for texts in self._pins.values() for text in texts)]

    def pinned(self, typed: str) -> list[str]:
        """A pin holds at its prefix, and then for as long as the typing still matches it."""
        if not self._pins:
            return []
        return [
            text
            for length in self._pin_lengths
            if length <= len(typed) and typed[:length] in self._pins
            for text, keys in self._pins[typed[:length]].items()
            if length == len(typed) or (typed if is_unspaced(typed) else " " + typed) in keys
        ]

    def rewrites(self, typed: str) -> list[str]:
        """The text with one synonym in the place of whole typed words."""
        if not self._lengths or (
            typed.isascii() and self._lengths.keys().isdisjoint(typed.split())
        ):
            return []
        found = []
        for word in WORD.finditer(typed):
            start = word.start()
            for length in self._lengths.get(word[0], ()):
                words, after = typed[start : start + length], typed[start + length :]
                others = self._synonyms.get(words) if len(words) == length else None
                if others and (after[:1] in ("", " ") or is_unspaced(words[-1])):
                    found += [typed[:start] + other + after for other in others]
        return found[:MAX_REWRITES]


def _spaced_keys(text: str) -> str:
    return "".join(f" {to_key(way)[0].decode()} \n" for way in spellings_of_all([text])[0])
