"""An editor's rules, read from YAML. docs/rules.md describes them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn

import yaml

from foretype.errors import ForetypeError
from foretype.text.folding import fold
from foretype.text.spelling import MAX_LENGTH, identity_all, identity_of, tidy_all

MAX_CHARACTERS = 200_000
MAX_TEXTS = 5_000
SECTIONS = "pin", "boost", "bury", "synonyms", "empty", "typos_below", "markets"
"""A market can have all but the last two."""
BURY = 0.0
"""The factor of a buried phrase, which comes after every other match."""


@dataclass(frozen=True)
class Rules:
    pins: dict[str, list[str]] = field(default_factory=dict)
    """Prefix to the suggestions that come first."""
    factors: dict[str, float] = field(default_factory=dict)
    """Phrase to what its weight is multiplied by."""
    synonyms: dict[str, list[str]] = field(default_factory=dict)
    """Words to the text that they also find."""
    empty: list[str] = field(default_factory=list)
    """What an empty box shows."""
    typos_below: int = 1
    """Typos are corrected when there are fewer exact matches than this."""
    markets: dict[str, Rules] = field(default_factory=dict)
    """By market, what holds there on top of these."""

    def by_market(self) -> dict[str, Rules]:
        """All that holds in each market that is named, and under "" in any other."""
        return {"": self} | {market: own._over(self) for market, own in self.markets.items()}

    def factors_by_market(self) -> dict[str, dict[str, float]]:
        return {market: rules.factors for market, rules in self.by_market().items()}

    def _over(self, general: Rules) -> Rules:
        """A market's pins come first, and its factors and its empty box replace the others."""
        own = {*identity_all([*self.factors])}
        kept = {text: f for text, f in general.factors.items() if identity_of(text) not in own}
        return Rules(
            _joined(self.pins, general.pins),
            kept | self.factors,
            _joined(self.synonyms, general.synonyms),
            self.empty or general.empty,
            general.typos_below,
        )

    @classmethod
    def parse(cls, text: str) -> Rules:
        if len(text) > MAX_CHARACTERS:
            raise ForetypeError(f"rules: {len(text):,} characters; the most is {MAX_CHARACTERS:,}")
        try:
            # Nodes know their line, and leave `no` and `007` as the text that they are.
            root = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise ForetypeError(f"rules, line {line}: not valid YAML: {error.problem}") from None
        except (yaml.YAMLError, RecursionError) as error:
            raise ForetypeError(f"rules: not valid YAML: {error}") from None
        return _Reader().read(root)


class _Reader:
    def __init__(self, outer: _Reader | None = None) -> None:
        """A market's rules have an `outer` reader, which counts their texts too."""
        self.pins: dict[str, list[str]] = {}
        self.factors: dict[str, float] = {}
        self.synonyms: dict[str, list[str]] = {}
        self.empty: list[str] = []
        self.typos_below = 1
        self.markets: dict[str, Rules] = {}
        self._spellings: dict[str, str] = {}
        self._outer = outer
        self._texts_read = 0

    def read(self, root: yaml.Node | None) -> Rules:
        known = SECTIONS[:-2] if self._outer else SECTIONS
        for name, node in self.pairs(root) if root else ():
            if name.value not in known:
                _refuse(name, f"unknown section {name.value!r}; known sections: {', '.join(known)}")
            if node.value != "":
                getattr(self, f"read_{name.value}")(node)
        return Rules(
            self.pins, self.factors, self.synonyms, self.empty, self.typos_below, self.markets
        )

    def read_pin(self, node: yaml.Node) -> None:
        for prefix, pinned in self.pairs(node):
            self.pins.setdefault(self.text(prefix), []).extend(self.texts(pinned))

    def read_boost(self, node: yaml.Node) -> None:
        for phrase, factor in self.pairs(node):
            try:
                number = float(factor.value)
            except TypeError, ValueError:
                number = math.nan
            if not 0 < number < math.inf:
                _refuse(factor, "a boost is a number above 0, such as 2 or 0.5")
            self._weigh(phrase, number)

    def read_bury(self, node: yaml.Node) -> None:
        for phrase in _items(node):
            self._weigh(phrase, BURY)

    def read_synonyms(self, node: yaml.Node) -> None:
        for group in _items(node):
            if isinstance(group, yaml.MappingNode):
                found = {self.text(word): self.texts(others) for word, others in self.pairs(group)}
            elif 1 < len(words := self.texts(group)) <= 50:
                found = {word: [other for other in words if other != word] for word in words}
            else:
                _refuse(
                    group, "expected 2 to 50 words, as in [tv, television], or `tv: television`"
                )
            for word, others in found.items():
                self.synonyms.setdefault(word, []).extend(others)

    def read_empty(self, node: yaml.Node) -> None:
        self.empty = self.texts(node)

    def read_typos_below(self, node: yaml.Node) -> None:
        if node.value not in [*map(str, range(11))]:
            _refuse(node, "typos_below is a whole number from 0 (never correct typos) to 10")
        self.typos_below = int(node.value)

    def read_markets(self, node: yaml.Node) -> None:
        for name, rules in self.pairs(node):
            if (market := identity_of(self.text(name))) in self.markets:
                _refuse(name, f"{name.value!r} is given twice")
            self.markets[market] = _Reader(self).read(rules if rules.value else None)

    def _weigh(self, phrase: yaml.Node, factor: float) -> None:
        text = self.text(phrase)
        first_spelling = self._spellings.setdefault(identity_all([text])[0], text)
        if self.factors.setdefault(first_spelling, factor) != factor:
            _refuse(phrase, f"{phrase.value!r} is already boosted or buried")

    def pairs(self, node: yaml.Node) -> Iterator[tuple[yaml.Node, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode):
            _refuse(node, "expected lines of the form `name: value`")
        seen = set()
        for name, value in node.value:
            if (text := self.text(name)) in seen:
                _refuse(name, f"{text!r} is given twice")
            seen.add(text)
            yield name, value

    def texts(self, node: yaml.Node) -> list[str]:
        return [*map(self.text, _items(node))]

    def text(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            _refuse(node, "expected text; put it in quotes if it holds a colon or a bracket")
        counter = self._outer or self
        counter._texts_read += 1
        if counter._texts_read > MAX_TEXTS:
            _refuse(node, f"the rules hold more than {MAX_TEXTS:,} texts")
        [text] = tidy_all([node.value])
        if len(text) > MAX_LENGTH or not fold(text):
            _refuse(node, f"expected 1 to {MAX_LENGTH} characters with a letter or digit in them")
        return text


def _joined(first: dict[str, list[str]], second: dict[str, list[str]]) -> dict[str, list[str]]:
    return {text: first.get(text, []) + second.get(text, []) for text in first | second}


def _items(node: yaml.Node) -> list[yaml.Node]:
    """One item needs no list around it."""
    return node.value if isinstance(node, yaml.SequenceNode) else [node]


def _refuse(node: yaml.Node, reason: str) -> NoReturn:
    raise ForetypeError(f"rules, line {node.start_mark.line + 1}: {reason}")
