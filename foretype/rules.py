"""An editor's rules, read from YAML. docs/rules.md describes them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple, NoReturn

import yaml

from foretype.errors import ForetypeError
from foretype.text.folding import fold
from foretype.text.spelling import MAX_LENGTH, identity_all, identity_of, tidy_all

MAX_CHARACTERS = 200_000
MAX_TEXTS = 5_000
MARKET_SECTIONS = "pin", "boost", "boost_all", "bury", "synonyms", "redirect", "empty"
PERIOD_SECTIONS = "from", "until", *MARKET_SECTIONS, "markets"
SECTIONS = *MARKET_SECTIONS, "typos_below", "markets", "scheduled"
BURY = 0.0
"""The factor of a buried phrase, which comes after every other match."""
REDIRECT_LETTERS = 4
"""A redirect is pinned once this much of it has been typed."""

_LINK = re.compile(r"(https?://[^\s/\\]|/(?![/\\]))[^\s\x00-\x1f]{0,2000}", re.IGNORECASE)
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")


class Period(NamedTuple):
    """Rules that hold from `start` until just before `end`, in seconds since the epoch."""

    start: float
    end: float
    rules: Rules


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
    tag_factors: dict[str, float] = field(default_factory=dict)
    """Tag, such as `brand:acme`, to what the weight of all that has it is multiplied by."""
    redirects: dict[str, str] = field(default_factory=dict)
    """Phrase to the address that picking it leads to."""
    scheduled: list[Period] = field(default_factory=list)

    def at(self, now: float) -> Rules:
        """All that holds at that time, with nothing left scheduled."""
        if not self.scheduled:
            return self
        rules, markets = replace(self, scheduled=[]), dict(self.markets)
        for start, end, dated in self.scheduled:
            if start <= now < end:
                rules = dated._over(rules)
                for market, own in dated.markets.items():
                    markets[market] = own._over(markets.get(market, Rules()))
        return replace(rules, markets=markets)

    def next_change(self, now: float) -> float:
        """When `at` next gives other rules. Infinity is for never."""
        moments = (moment for start, end, _ in self.scheduled for moment in (start, end))
        return min((moment for moment in moments if moment > now), default=math.inf)

    def parts(self) -> Iterator[Rules]:
        """These rules, and those of each market and each period."""
        yield self
        for part in *self.markets.values(), *(period.rules for period in self.scheduled):
            yield from part.parts()

    def by_market(self) -> dict[str, Rules]:
        """All that holds in each market that is named, and under "" in any other."""
        return {"": self} | {market: own._over(self) for market, own in self.markets.items()}

    def factors_by_market(self) -> dict[str, dict[str, float]]:
        return {market: rules.factors for market, rules in self.by_market().items()}

    def all_pins(self) -> dict[str, list[str]]:
        """The pins, and after them the redirects."""
        pins = {prefix: [*texts] for prefix, texts in self.pins.items()}
        for text in self.redirects:
            pins.setdefault(fold(text)[:REDIRECT_LETTERS].strip(), []).append(text)
        return pins

    def _over(self, general: Rules) -> Rules:
        """These pins come first. These factors, links and empty box replace the general ones."""
        return Rules(
            pins=_joined(self.pins, general.pins),
            factors=_replacing(self.factors, general.factors),
            synonyms=_joined(self.synonyms, general.synonyms),
            empty=self.empty or general.empty,
            typos_below=general.typos_below,
            tag_factors=general.tag_factors | self.tag_factors,
            redirects=_replacing(self.redirects, general.redirects),
        )

    @classmethod
    def parse(cls, text: str) -> Rules:
        return _Reader().read(compose(text), SECTIONS)


@lru_cache(8)  # editing one rule reads the file several times
def compose(text: str) -> yaml.Node | None:
    """The file as nodes, which know their line and leave `no` and `007` as the text they are."""
    if len(text) > MAX_CHARACTERS:
        raise ForetypeError(f"rules: {len(text):,} characters; the most is {MAX_CHARACTERS:,}")
    try:
        root: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ForetypeError(f"rules, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ForetypeError(f"rules: not valid YAML: {error}") from None
    return root


def moment_of(text: str, *, is_end: bool) -> float:
    """Reads ISO 8601, in UTC unless it has an offset. A day with no time counts as a whole."""
    moment = datetime.fromisoformat(text)
    if is_end and _DAY.fullmatch(text):
        moment += timedelta(days=1)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class _Reader:
    def __init__(self, outer: _Reader | None = None) -> None:
        """A market's or a period's rules have an `outer` reader, which counts their texts too."""
        self.pins: dict[str, list[str]] = {}
        self.factors: dict[str, float] = {}
        self.synonyms: dict[str, list[str]] = {}
        self.empty: list[str] = []
        self.typos_below = 1
        self.markets: dict[str, Rules] = {}
        self.tag_factors: dict[str, float] = {}
        self.redirects: dict[str, str] = {}
        self.scheduled: list[Period] = []
        self.start, self.end = -math.inf, math.inf
        self._spellings: dict[str, str] = {}
        self._counter: _Reader = outer._counter if outer else self
        self._texts_read = 0

    def read(self, root: yaml.Node | None, known: tuple[str, ...]) -> Rules:
        for name, node in self.pairs(root) if root else ():
            if name.value not in known:
                _refuse(name, f"unknown section {name.value!r}; known sections: {', '.join(known)}")
            if node.value != "":
                getattr(self, f"read_{name.value}")(node)
        return Rules(**{each.name: getattr(self, each.name) for each in fields(Rules)})

    def read_pin(self, node: yaml.Node) -> None:
        for prefix, pinned in self.pairs(node):
            self.pins.setdefault(self.text(prefix), []).extend(self.texts(pinned))

    def read_boost(self, node: yaml.Node) -> None:
        for phrase, factor in self.pairs(node):
            self._weigh(phrase, _factor(factor))

    def read_boost_all(self, node: yaml.Node) -> None:
        for tag, factor in self.pairs(node):
            name, _, value = map(str.strip, identity_of(self.text(tag)).partition(":"))
            if not (name and value):
                _refuse(tag, "expected a tag and its value, as in `brand:Acme: 2`")
            if self.tag_factors.setdefault(f"{name}:{value}", _factor(factor)) != _factor(factor):
                _refuse(tag, f"{tag.value!r} is already boosted")

    def read_redirect(self, node: yaml.Node) -> None:
        for phrase, link in self.pairs(node):
            if not (isinstance(link.value, str) and _LINK.fullmatch(link.value)):
                _refuse(link, "a redirect leads to /a/path or to https://an.address, with no space")
            self.redirects[self.text(phrase)] = link.value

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
            self.markets[market] = _Reader(self).read(
                rules if rules.value else None, MARKET_SECTIONS
            )

    def read_scheduled(self, node: yaml.Node) -> None:
        for item in _items(node):
            reader = _Reader(self)
            rules = reader.read(item, PERIOD_SECTIONS)
            if (reader.start, reader.end) == (-math.inf, math.inf):
                _refuse(item, "scheduled rules need `from`, `until` or both")
            if reader.end <= reader.start:
                _refuse(item, "these rules end before they start")
            self.scheduled.append(Period(reader.start, reader.end, rules))

    def read_from(self, node: yaml.Node) -> None:
        self.start = _moment(node, is_end=False)

    def read_until(self, node: yaml.Node) -> None:
        self.end = _moment(node, is_end=True)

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
        self._counter._texts_read += 1
        if self._counter._texts_read > MAX_TEXTS:
            _refuse(node, f"the rules hold more than {MAX_TEXTS:,} texts")
        [text] = tidy_all([node.value])
        if len(text) > MAX_LENGTH or not fold(text):
            _refuse(node, f"expected 1 to {MAX_LENGTH} characters with a letter or digit in them")
        return text


def _factor(node: yaml.Node) -> float:
    try:
        number = float(node.value)
    except TypeError, ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        _refuse(node, "a boost is a number above 0, such as 2 or 0.5")
    return number


def _moment(node: yaml.Node, *, is_end: bool) -> float:
    try:
        return moment_of(node.value, is_end=is_end)
    except TypeError, ValueError, OverflowError:
        _refuse(
            node, "expected a date such as 2027-11-26, or a time such as 2027-11-26T09:00+01:00"
        )


def _replacing[Value](own: dict[str, Value], general: dict[str, Value]) -> dict[str, Value]:
    """Both, by phrase. Of two spellings of one phrase, only that in `own` stays."""
    replaced = {*identity_all([*own])}
    return {text: v for text, v in general.items() if identity_of(text) not in replaced} | own


def _joined(first: dict[str, list[str]], second: dict[str, list[str]]) -> dict[str, list[str]]:
    return {text: first.get(text, []) + second.get(text, []) for text in first | second}


def _items(node: yaml.Node) -> list[yaml.Node]:
    """One item needs no list around it."""
    return node.value if isinstance(node, yaml.SequenceNode) else [node]


def _refuse(node: yaml.Node, reason: str) -> NoReturn:
    raise ForetypeError(f"rules, line {node.start_mark.line + 1}: {reason}")
