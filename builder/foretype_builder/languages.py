"""What the builder knows about languages: stems, plurals, small words and word order.

Languages go by the names that `--language` takes. The small words are our own short lists: stop
lists made for prose hold `case`, `ring`, `mug` and `top`, which are what shops sell.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from string import ascii_lowercase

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
    fillers: str = ""
    """Those of the other small words that a search means the same without."""
    endings: str = ""
    """What else than a plural ending may follow the stem of a noun or an adjective."""
    compounds: bool = False
    """Whether it writes compounds as one word."""


GRAMMARS = {
    ENGLISH: Grammar(
        "for",
        "of",
        "and or &",
        "a an the at by from in into on to with without w your my "
        "compatible fits includes select most",
        "s es ies:y",
        fillers="an the with",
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
        "für",
        "von",
        "und oder",
        "der die das ein eine mit ohne aus zum zur im",
        "s e n en er",
        fillers="der die das ein eine mit aus zum zur",
        endings="e en er es",
        compounds=True,
    ),
    "dutch": Grammar(
        "voor",
        "van",
        "en",
        "de het een met zonder naar uit",
        "s en",
        fillers="de het een met",
        endings="e",
        compounds=True,
    ),
    "swedish": Grammar(
        "för",
        "av",
        "och eller",
        "med utan till från",
        "r ar er or:a",
        fillers="med till",
        compounds=True,
    ),
    "danish": Grammar(
        "til", "af", "og eller", "med uden fra", "r e er", fillers="med", compounds=True
    ),
    "norwegian": Grammar(
        "til", "av", "og eller", "med uten fra", "r er", fillers="med", compounds=True
    ),
    "finnish": Grammar("", "", "ja tai", "", "t", compounds=True),
    "russian": Grammar(
        "для",
        "",
        "и или",
        "с со без из в на от по",
        "ы и ы:а и:а и:ь",
        fillers="с со из на",
        endings="а я ы и е у ов ей ый ий ая ое ые ие ой ь ье ья ия ии",
    ),
    "polish": Grammar(
        "dla", "", "i lub", "z ze bez do na od", fillers="z ze do na", endings="a e i y"
    ),
    "turkish": Grammar("", "", "ve veya", "ile için", "lar ler", fillers="ile için"),
    "spanish": Grammar(
        "para",
        "de del",
        "y o",
        "el la los las con sin en por al",
        "s es",
        True,
        fillers="el la los las con",
    ),
    "portuguese": Grammar(
        "para", "de do da", "e ou", "os as com sem em por", "s es", True, fillers="os as com"
    ),
    "french": Grammar(
        "pour",
        "de du des",
        "et ou",
        "le la les avec sans en à au",
        "s x",
        True,
        fillers="le la les avec en à au",
    ),
    "italian": Grammar(
        "per",
        "di del della",
        "e o",
        "il la le con senza da",
        "i:o i:e e:a",
        True,
        fillers="il la le con da",
    ),
    "indonesian": Grammar("untuk", "", "dan atau", "dengan yang dari tanpa", head_first=True),
}
_DICTIONARIES = {
    "danish": "da",
    "dutch": "nl",
    ENGLISH: "en",
    "finnish": "fi",
    "french": "fr",
    "german": "de",
    "indonesian": "id",
    "italian": "it",
    "norwegian": "nb",
    "polish": "pl",
    "portuguese": "pt",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
    "turkish": "tr",
}
"""Each language's code in simplemma."""
_ALPHABET = 33
"""Any rarer letters are taken to be foreign."""
_IMPLIED = {
    "russian": "[а-я]",
    "greek": "[α-ω]",
    "hindi": "[क-ह]",
    "vietnamese": GRAMMARS["vietnamese"].letters,
}
"""The languages that a script implies."""
_IRREGULAR = """
    man:men woman:women child:children foot:feet tooth:teeth mouse:mice goose:geese knife:knives
    shelf:shelves leaf:leaves scarf:scarves half:halves loaf:loaves wolf:wolves calf:calves
    wife:wives elf:elves cactus:cacti bus:buses lens:lenses quiz:quizzes
"""
_OTHER_NUMBER = {
    word: other
    for pair in _IRREGULAR.split()
    for word, other in (pair.split(":"), pair.split(":")[::-1])
}
NO_PLURALS = {"shorts", "glasses", "goods", "jeans", "tights", "sweats", "flats", "this", "does"}
"""English words that name another thing without their ending."""
_takes_es = re.compile("(?:[sxzo]|[cs]h)$").search


class Language:
    """A site's languages, the main one first, together with English, which most sites mix in."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self.names = tuple(dict.fromkeys([*names, ENGLISH]))
        grammars = [GRAMMARS.get(name, Grammar()) for name in self.names]
        self.head_first = grammars[0].head_first
        self.letters = grammars[0].letters
        self.purposes = {word for each in grammars for word in each.purposes.split()}
        self.links = self.purposes | {word for each in grammars for word in each.genitives.split()}
        """The small words that a search means the same without: `case for iphone`."""
        self.conjunctions = {word for each in grammars for word in each.conjunctions.split()}
        self.small_words = {word for each in grammars for word in _small_words(each)}
        fillers = {word for each in grammars for word in each.fillers.split()}
        # A lone Latin letter may as well name a type: vitamin e.
        self.optional_words = (self.links | self.conjunctions | fillers) - {*"aeiouy"}
        """The small words that a phrase may lack and still match."""
        self.stemmed = [name for name in self.names if name in Stemmer.algorithms()]

    @classmethod
    def of(cls, named: Sequence[str], texts: Sequence[str]) -> Language:
        """Returns the languages that were named, or else the one that most of `texts` show."""
        if named:
            return cls(named)
        lowered = [text.lower() for text in texts]
        showing = {name: _count_showing(grammar, lowered) for name, grammar in GRAMMARS.items()}
        best = max(showing, key=showing.__getitem__)
        return cls([best] if showing[best] >= SPOKEN_SHARE * len(texts) else [])

    @classmethod
    def implied(cls, named: Sequence[str], share_of: Callable[[str], float]) -> Language:
        """Adds the languages whose scripts are in use. `share_of` takes a pattern."""
        shares = {name: share_of(letters) for name, letters in _IMPLIED.items()}
        main = [name for name, share in shares.items() if share > 0.5]
        return cls([*named, *main, ENGLISH, *filter(shares.get, shares)])

    def stems(self, words: Sequence[str]) -> list[str]:
        """Takes words in lower case. A stem joins more than plurals: `universe`, `university`."""
        stems: list[str] = _stemmer(self.stemmed[0]).stemWords(words)
        return stems

    def other_forms(self, word: str) -> list[str]:
        """The word's plural or singular, and its other inflections. Not each is a real word."""
        if word in NO_PLURALS or not word.isalpha():
            return []
        forms = {form for name in self.stemmed for form in inflections(word, name)}
        return sorted(forms - NO_PLURALS - {word})

    def singulars(self, words: Collection[str]) -> dict[str, str]:
        """Returns the singular of each of `words` that is the plural of another of them."""
        found: dict[str, str] = {}
        for name in self.stemmed:
            stem = _stemmer(name).stemWord
            for rule in GRAMMARS.get(name, Grammar()).plural_endings.split():
                ending, _, replacement = rule.partition(":")
                for word in words:
                    if word.endswith(ending) and word not in found:
                        singular = word.removesuffix(ending) + replacement
                        if len(singular) > 1 and singular in words and stem(singular) == stem(word):
                            found[word] = singular
        return found

    def lacks(self, word: str) -> bool:
        """Whether dictionaries show that it is no word. Without one for each language, none do."""
        names = [name for name in self.names if is_in_script(word, name)]
        return bool(names) and all(
            name in _DICTIONARIES and not is_word(word, name) for name in names
        )

    def neighbours(self, words: Collection[str]) -> set[str]:
        """The dictionaries' words that are one edit from any of these, as `ankle` from `angle`."""
        found: set[str] = set()
        for name in _DICTIONARIES.keys() & self.names:
            if own := [word for word in words if is_in_script(word, name)]:
                known, used = _dictionary(name), Counter("".join(own)).most_common(_ALPHABET)
                letters = {*dict(used), *("" if name == "russian" else ascii_lowercase)}
                edits = (edit for word in own for edit in _edits(word, letters))
                found.update(edit for edit in edits if edit in known or edit.title() in known)
        return found.difference(words)


def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries import DEFAULT_DICTIONARY_FACTORY

    return DEFAULT_DICTIONARY_FACTORY.get_dictionary(_DICTIONARIES[language])


def _edits(word: str, letters: Collection[str]) -> Iterator[str]:
    for place in range(len(word) + 1):
        before, after = word[:place], word[place:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        yield from (before + letter + rest for rest in (after, after[1:]) for letter in letters)


def is_word(word: str, language: str) -> bool:
    from simplemma import is_known  # here, as most builds need no dictionary

    return is_known(word, _DICTIONARIES[language])


def stems_in(language: str, words: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each word that is in the language's script, with its stem."""
    own = [word for word in words if is_in_script(word, language)]
    return zip(own, _stemmer(language).stemWords(own), strict=True)


def inflections(word: str, language: str) -> list[str]:
    """The word with other endings that leave its stem as it is. Not each is a real word."""
    if len(word) < 3 or language not in GRAMMARS or not is_in_script(word, language):
        return []
    stem_of = _stemmer(language).stemWord
    stem = stem_of(word)
    forms = [stem + ending for ending in GRAMMARS[language].endings.split()]
    forms += [stem] if forms else []
    for plural, singular in _plural_rules(language):
        if word.endswith(plural):
            forms.append(word.removesuffix(plural) + singular)
        elif word.endswith(singular):
            forms.append(word.removesuffix(singular) + plural)
    if language == ENGLISH:
        if word in _OTHER_NUMBER:
            return [_OTHER_NUMBER[word]]
        forms += [word + "es"] if word.endswith("ss") else []
        forms = [form for form in forms if _is_english_pair(*sorted((word, form), key=len))]
    return [form for form in forms if len(form) > 2 and stem_of(form) == stem]


def _is_english_pair(singular: str, plural: str) -> bool:
    return plural != singular + "es" or bool(_takes_es(singular))


@cache
def _plural_rules(language: str) -> list[tuple[str, str]]:
    return [rule.partition(":")[::2] for rule in GRAMMARS[language].plural_endings.split()]


def is_in_script(word: str, language: str) -> bool:
    if language in _IMPLIED:
        return not word.isascii() and re.search(_IMPLIED[language], word) is not None
    return word < "ɐ" or language not in GRAMMARS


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
    return Stemmer.Stemmer(name, 0)  # its cache costs more than stemming does
