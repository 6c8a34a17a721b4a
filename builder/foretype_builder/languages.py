"""What the builder knows about languages: stems, plurals, small words and word order.

Languages go by the names that `--language` takes. The small words are our own short lists: stop
lists made for prose hold `case`, `ring`, `mug` and `top`, which are what shops sell.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import Stemmer

ENGLISH = "english"
SPOKEN_SHARE = 0.1
"""How many signs of a language a site's average text must have."""


@dataclass(frozen=True)
class Grammar:
    """Each list is words parted by spaces."""

    purposes: str = ""
    """What follows one of these is what a thing is for."""
    genitives: str = ""
    conjunctions: str = ""
    other_small_words: str = ""
    """Articles and prepositions, and the words that titles use as such."""
    plural_endings: str = ""
    """`ies:y` says that the singular has `y` in place of `ies`."""
    head_first: bool = False
    """Whether a noun comes before the words that describe it."""
    letters: str = ""
    """A pattern that only this language's texts match."""


GRAMMARS = {
    ENGLISH: Grammar(
        "for",
        "of",
        "and or &",
        "a an the at by from in into on to with without w your my "
        "compatible fits includes select most",
        "s es ies:y",
    ),
    "vietnamese": Grammar(
        "cho",
        "của",
        "và hoặc",
        "với các những một là về có dành dùng bằng kèm tặng giúp",
        head_first=True,
        letters="[ăđơưẠ-ỹ]",
    ),
    "german": Grammar(
        "für", "von", "und oder", "der die das ein eine mit ohne aus zum zur im", "s e n en er"
    ),
    "dutch": Grammar("voor", "van", "en", "de het een met zonder naar uit", "s en"),
    "swedish": Grammar("för", "av", "och eller", "med utan till från", "r ar er or:a"),
    "danish": Grammar("til", "af", "og eller", "med uden fra", "r e er"),
    "norwegian": Grammar("til", "av", "og eller", "med uten fra", "r er"),
    "russian": Grammar("для", "", "и или", "с со без из в на от по", "ы и ы:а и:а и:ь"),
    "polish": Grammar("dla", "", "i lub", "z ze bez do na od"),
    "turkish": Grammar("", "", "ve veya", "ile için", "lar ler"),
    "spanish": Grammar("para", "de del", "y o", "el la los las con sin en por al", "s es", True),
    "portuguese": Grammar("para", "de do da", "e ou", "os as com sem em por", "s es", True),
    "french": Grammar("pour", "de du des", "et ou", "le la les avec sans en à au", "s x", True),
    "italian": Grammar("per", "di del della", "e o", "il la le con senza da", "i:o i:e e:a", True),
    "indonesian": Grammar("untuk", "", "dan atau", "dengan yang dari tanpa", head_first=True),
}


class Language:
    """A site's languages, the main one first, together with English, which most sites mix in."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self.names = tuple(dict.fromkeys([*names, ENGLISH]))
        grammars = [GRAMMARS.get(name, Grammar()) for name in self.names]
        self.head_first = grammars[0].head_first
        self.purposes = {word for each in grammars for word in each.purposes.split()}
        self.links = self.purposes | {word for each in grammars for word in each.genitives.split()}
        """The small words that a search means the same without: `case for iphone`."""
        self.conjunctions = {word for each in grammars for word in each.conjunctions.split()}
        self.small_words = {word for each in grammars for word in _small_words(each)}
        self._stemmed = [name for name in self.names if name in Stemmer.algorithms()]

    @classmethod
    def of(cls, named: Sequence[str], texts: Sequence[str]) -> Language:
        """Returns the languages that were named, or else the one that most of `texts` show."""
        if named:
            return cls(named)
        lowered = [text.lower() for text in texts]
        showing = {name: _count_showing(grammar, lowered) for name, grammar in GRAMMARS.items()}
        best = max(showing, key=showing.__getitem__)
        return cls([best] if showing[best] >= SPOKEN_SHARE * len(texts) else [])

    def stems(self, words: Sequence[str]) -> list[str]:
        """Takes words in lower case. A stem joins more than plurals: `universe`, `university`."""
        stems: list[str] = _stemmer(self._stemmed[0]).stemWords(words)
        return stems

    def singulars(self, words: Collection[str]) -> dict[str, str]:
        """Returns the singular of each of `words` that is the plural of another of them."""
        found: dict[str, str] = {}
        for name in self._stemmed:
            stem = _stemmer(name).stemWord
            for rule in GRAMMARS.get(name, Grammar()).plural_endings.split():
                ending, _, replacement = rule.partition(":")
                for word in words:
                    if word.endswith(ending) and word not in found:
                        singular = word.removesuffix(ending) + replacement
                        if len(singular) > 1 and singular in words and stem(singular) == stem(word):
                            found[word] = singular
        return found


def _small_words(grammar: Grammar) -> set[str]:
    lists = grammar.purposes, grammar.genitives, grammar.conjunctions, grammar.other_small_words
    return {word for words in lists for word in words.split()}


def _count_showing(grammar: Grammar, texts: Sequence[str]) -> int:
    """Counts a text for its letters, and for each small word inside: `Die Cast` is no German."""
    inner = [f" {re.escape(word)}(?= )" for word in _small_words(grammar) if word[1:]]
    signs = re.compile("|".join(filter(None, [grammar.letters, *inner]))).findall
    return sum(len(set(signs(text))) for text in texts)


@cache
def _stemmer(name: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(name)
