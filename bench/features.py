"""Each feature as a set of calls: what is typed, what is asked for, and what the store holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from bench import visitors
from bench.inputs import MARKETS
from bench.protocols import NO_MORE, Asked
from bench.stores import Documents

PLAIN = "A plain call"

Typing = Callable[[Sequence[str]], list[str]]
"""From the phrases that visitors want to the texts that they type."""

_EVERYTHING = attrgetter("everything")


def _nothing(documents: Documents) -> Mapping[str, bytes]:
    return {}


@dataclass(frozen=True)
class Feature:
    title: str
    typing: Typing = visitors.prefixes
    asked: Asked = NO_MORE
    documents: Callable[[Documents], Mapping[str, bytes]] = _nothing


def _all_on(
    title: str,
    typing: Typing = visitors.prefixes,
    filters: tuple[str, ...] = (),
    products: int = 0,
) -> Feature:
    asked = Asked(filters=filters, products=products, market=MARKETS[0])
    return Feature(title, typing, asked, _EVERYTHING)


FEATURES = (
    Feature(PLAIN),
    Feature("Only highlights and details", asked=Asked(detail=True)),
    Feature("Only a market", asked=Asked(market=MARKETS[0])),
    Feature("Only a large blocklist", documents=attrgetter("large_blocklist")),
    Feature("Only rules", documents=attrgetter("rules")),
    Feature("Only live overlays", documents=attrgetter("overlays")),
    _all_on("Everything on"),
    _all_on("Two characters", lambda wanted: [text[:2] for text in wanted]),
    _all_on("A whole phrase", list),
    _all_on("Typed with accents", visitors.accented),
    _all_on("A later word", visitors.later_words),
    _all_on("Words in another order", visitors.other_order),
    _all_on("The commonest words", visitors.common_words),
    _all_on("A new start to a known phrase", visitors.unseen),
    _all_on("Another ending", visitors.other_endings),
    _all_on("Two words joined", visitors.joined),
    _all_on("A code split", visitors.split_codes),
    _all_on("A synonym", visitors.synonyms),
    _all_on("One typo", visitors.mistyped),
    _all_on("Two typos", partial(visitors.mistyped, slips=2)),
    _all_on("A typo and a moved word", visitors.mistyped_and_moved),
    _all_on("A word too many", visitors.extra_words),
    _all_on("The wrong layout", visitors.in_latin_keys),
    _all_on("Pinyin", visitors.in_pinyin),
    _all_on("Random letters", visitors.nonsense),
    _all_on("Four products beside", products=4),
    _all_on("A filter that keeps 1 in 3", filters=("category:c1",)),
    _all_on("A filter that keeps 1 in 500", filters=("category:c30",)),
    _all_on("A filter that drops 1 in 3", filters=("-category:c1",)),
)
"""From "Everything on", each call has a market, a blocklist, rules and overlays."""
