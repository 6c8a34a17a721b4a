"""Recognises the names of removed products, in the ways that people word them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

from xxhash import xxh3_64_intdigest

from foretype.snapshot.shard import Shard
from foretype.text.folding import ACCENT
from foretype.text.keys import spellings_of_all, to_key

MOST_WORDS = 8
"""Nobody types a longer name from memory, so it is known only as it is spelled."""


def word_hash(word: str) -> int:
    """It has 56 bits, so that a phrase's sum, which no order changes, fits a compiled number."""
    return xxh3_64_intdigest(word.encode()) >> 8


@lru_cache(1 << 14)
def singular_hash(word: str) -> int:
    """`word_hash`, but a word and its plural in -s, -es or -ies have one. `5s` is no plural."""
    if len(word) > 3 and word.isalpha():
        word = word.removesuffix("s")
        if word.endswith(("se", "xe", "ze", "che", "she", "oe", "ie")):
            word = word[:-1]
        word = word.rstrip("s")
    return word_hash(word[:-1] + "i" if word[-1:] == "y" else word)


class Names:
    """A name is *spelled* also with no hyphens, apostrophes or accents. It is *reworded* with its
    words in another order or form, joined or split, or with or without a `for` or `of`."""

    def __init__(self, names: Iterable[str], roots: Mapping[str, str] = {}) -> None:
        """`roots` gives the forms of a folded word one root, and `for` and `of` an empty one."""
        self.spellings: set[str] = set()
        listed = [*names]
        # Small batches, as each pass over one holds the GIL while a node is serving.
        for start in range(0, len(listed), 256):
            for ways in spellings_of_all(listed[start : start + 256]):
                self.spellings.update(ways, (ACCENT.sub("", way) for way in ways))
        self._roots = {_plain(word): _plain(root) for word, root in roots.items()} | {**roots}
        self._forms: dict[str, list[str]] = defaultdict(list)
        for word, root in self._roots.items():
            self._forms[root].append(word)
        self.hashes = {word: word_hash(root) if root else 0 for word, root in self._roots.items()}
        """Of each word that a name can be reworded with."""
        self.sums: set[int] = set()
        self.joined: set[str] = set()
        """Each name with no spaces, and also with its last word in each form."""
        for words in filter(_can_be_reworded, map(str.split, self.spellings)):
            self.joined.update("".join(words[:-1]) + form for form in self._forms_of(words[-1]))
            self.sums.add(sum(self.hashes.setdefault(word, word_hash(word)) for word in words))
        self.sums.discard(0)

    def spelled_in(self, texts: Sequence[str]) -> list[bool]:
        """Says which texts spell a name."""
        return [not self.spellings.isdisjoint(ways) for ways in spellings_of_all(texts)]

    def hold_all(self, texts: Sequence[str]) -> list[bool]:
        """Says which texts spell or reword a name."""
        return [any(map(self._holds, ways)) for ways in spellings_of_all(texts)]

    def _holds(self, spelling: str) -> bool:
        words, hashes = spelling.split(), self.hashes
        if spelling in self.spellings or "".join(words) in self.joined:
            return True
        is_known = all(word in hashes for word in words)
        return is_known and sum(hashes[word] for word in words) in self.sums

    def suspects(self, name: str, shard: Shard) -> list[int]:
        """The phrases that may be one of these names: all that `hold_all` would say so of."""
        keys = {to_key(way).text for way in spellings_of_all([name])[0]}
        if not shard.is_of_products:
            for words in [*filter(_can_be_reworded, map(str.split, keys))]:
                keys.update(_respaced(shard, "", "".join(words[:-1]), self._forms_of(words[-1])))
                kept = [word for word in words if self._roots.get(word) != ""]
                keys.update(self._reordered(shard, "", kept))
        return [phrase for key in keys for phrase in shard.with_key(key.encode())]

    def _reordered(self, shard: Shard, start: str, words: list[str]) -> Iterator[str]:
        """Goes on from `start` with each of the words, for as long as some phrase does."""
        if not words:
            yield start[:-1]
            return
        for word in {*words}:
            others = words.copy()
            others.remove(word)
            for form in self._forms_of(word):
                if _occurs(shard, longer := f"{start}{form} "):
                    yield from self._reordered(shard, longer, others)
        for link in self._links if start else ():
            if _occurs(shard, longer := f"{start}{link} "):
                yield from self._reordered(shard, longer, words)

    @cached_property
    def _links(self) -> list[str]:
        return [word for word in self._forms.get("", ()) if word == _plain(word)]

    def _forms_of(self, word: str) -> list[str]:
        return self._forms[root] if (root := self._roots.get(word)) else [word]


def _respaced(shard: Shard, start: str, letters: str, endings: list[str]) -> list[str]:
    """How the shard spaces these letters, followed by any of the endings."""
    starts = [start]
    for letter in letters:
        longer = [each + gap + letter for each in starts for gap in (("", " ") if each else ("",))]
        if not (starts := [each for each in longer if _occurs(shard, each)]):
            break
    if not endings:
        return starts
    return [key for each in starts for end in endings for key in _respaced(shard, each, end, [])]


def _occurs(shard: Shard, key: str) -> bool:
    lo, hi = shard.segment.find(key.encode())
    return lo < hi


def _can_be_reworded(words: list[str]) -> bool:
    return 0 < len(words) <= MOST_WORDS


def _plain(folded: str) -> str:
    return ACCENT.sub("", folded)
