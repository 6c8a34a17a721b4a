"""What the editor's pins, synonyms and redirects make of typed text."""

from typing import final

from foretype.blocklist import Blocklist
from foretype.engine.forms import Form
from foretype.rules import Rules
from foretype.search.request import Hit
from foretype.text.keys import WORD, Key, is_unspaced, keys_of, whole_word
from foretype.text.spelling import identity_of

_FEWEST_LETTERS = 3


@final
class Editorial:
    def __init__(self, rules: Rules, blocklist: Blocklist) -> None:
        self.empty: list[str] = _unblocked(rules.empty, blocklist)
        self._links: dict[str, str] = {identity_of(t): url for t, url in rules.redirects.items()}
        self._pins: dict[str, dict[str, str]] = {}
        """By prefix, its texts. Each has all of its keys in one string, to search."""
        for prefix, texts in _by_key(rules.all_pins()).items():
            self._pins[prefix] = {
                text: "".join([f" {key.text} \n" for key in keys_of(text)])
                for text in _unblocked(texts, blocklist)
            }
        self._pin_lengths: list[int] = sorted({*map(len, self._pins)}, reverse=True)
        self._synonyms: dict[str, list[Key]] = {
            words: [*map(_whole_key, others)] for words, others in _by_key(rules.synonyms).items()
        }
        self.has_synonyms: bool = bool(self._synonyms)
        self._half_typed: dict[str, list[Key]] = {}
        """By the first half or more of a word that has synonyms, those."""
        for words, others in self._synonyms.items():
            for length in range(max(_FEWEST_LETTERS, (len(words) + 1) // 2), len(words)):
                self._half_typed.setdefault(words[:length], []).extend(others)
        self._lengths: dict[str, list[int]] = {}
        """By first word, how long the synonyms that start with it are."""
        for words in self._synonyms:
            lengths = self._lengths.setdefault(WORD.findall(words)[0], [])
            if len(words) not in lengths:
                lengths.append(len(words))

    def all_pinned(self) -> list[str]:
        """The texts that may show without matching what was typed."""
        return self.empty + [text for texts in self._pins.values() for text in texts]

    def pinned(self, keys: list[Key]) -> list[str]:
        """The pins that hold: at their prefix, and then for as long as the typing matches them."""
        found: list[str] = []
        length: int
        for length in self._pin_lengths:
            for key in keys:
                typed = key.text
                if length <= len(typed) and (pins := self._pins.get(typed[:length])):
                    word = typed if is_unspaced(typed) else " " + typed
                    found += [text for text in pins if length == len(typed) or word in pins[text]]
        return found

    def redirect(self, hits: list[Hit]) -> None:
        """Gives each hit that has a redirect its link, however it matched."""
        if self._links:
            for hit in hits:
                if (url := self._links.get(identity_of(hit.text))) is not None:
                    hit.details = hit.details_to_show()._replace(url=url)

    def synonyms(self, key: Key) -> list[Form]:
        """Those of whole typed words, and of the words that the end of the text begins."""
        typed, forms = key.text, []
        is_ascii = len(key.letters) == len(typed)
        start: int = 0
        word: str
        for word in typed.split() if is_ascii else WORD.findall(typed):
            start = typed.find(word, start)
            for length in self._lengths.get(word, ()):
                end: int = start + length
                words, after = typed[start:end], typed[end : end + 1]
                if end <= len(typed) and (after in ("", " ") or is_unspaced(words[-1])):
                    for other in self._synonyms.get(words, ()):
                        forms.append(Form(start, end + (after == " "), other))
            for other in self._half_typed.get(typed[start:], ()):
                forms.append(Form(start, len(typed), other))
            start += len(word)
        return forms


def _whole_key(text: str) -> Key:
    key: Key = keys_of(text)[0]
    return Key(whole_word(key.text), key.accents)


def _by_key(rules: dict[str, list[str]]) -> dict[str, list[str]]:
    """Each rule under every way to type its text: one for `t-sh` also holds for `tsh`."""
    found: dict[str, list[str]] = {}
    for text, values in rules.items():
        for key in {key.text: None for key in keys_of(text)}:
            found.setdefault(key, []).extend(values)
    return found


def _unblocked(texts: list[str], blocklist: Blocklist) -> list[str]:
    hidden = blocklist.hides_all(texts)
    return [text for text, is_hidden in zip(texts, hidden, strict=True) if not is_hidden]
