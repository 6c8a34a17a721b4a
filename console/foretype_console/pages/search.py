"""Typing as a visitor would, with why each row is there, and why a phrase is not."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from starlette.responses import Response

from foretype.index import Index
from foretype.rules import BURY
from foretype.search.request import normal_market
from foretype.snapshot import bitmaps
from foretype.snapshot.shard import Shard
from foretype.suggestion import Suggestion
from foretype.text.spelling import MAX_LENGTH, identity_of, tidy_all
from foretype_builder.live.detector import screen_of
from foretype_builder.logs.safeguards import Safeguards
from foretype_builder.logs.screening import PERSONAL
from foretype_builder.publishing.blocking import Kind, Line, blocklist_of
from foretype_builder.publishing.export import export
from foretype_builder.settings import Settings
from foretype_console.store_view import Contents, markets_of, plain_key
from foretype_console.visit import Visit, download, route

PRODUCTS = 4
EXAMPLES = 6
SUSPECT_TERMS = 200
WAYS = {
    "start": "Starts with the text",
    "word": "A later word matches",
    "any-order": "Has the words in another order",
    "form": "Has another form of a word",
    "completion": "Finishes the typed words",
    "typo": "Corrects a typo",
    "layout": "Typed with another keyboard",
    "partial": "Matches all but one word",
    "synonym": "Matches through a synonym",
    "pinned": "Pinned",
    "history": "The visitor's recent search",
}
SOURCES = {
    "queries": "searches",
    "catalog": "the catalogue",
    "changes": "a catalogue change",
    "phrases": "a phrase list",
    "rules": "the rules",
}


class Row(NamedTuple):
    suggestion: Suggestion
    parts: list[str]
    """Its text, cut so that every second part is highlighted."""
    way: str
    notes: list[str]


class Verdict(NamedTuple):
    """Why a phrase is or is not suggested."""

    reason: str
    terms: tuple[Line, ...] = ()
    """Those that block it."""
    can_pin: bool = False


def try_page(visit: Visit) -> Response:
    index, typed, market = visit.index(visit["version"]), visit["q"], visit["market"]
    found = index.explain(typed, index.snapshot.manifest.top, market=market)
    products = index.products(typed, PRODUCTS, market=market) if typed.strip() else []
    popular = [text for text, _ in index.snapshot.popular(4 * EXAMPLES)] if not typed else []
    examples = dict.fromkeys(text[:3].lower() for text in popular)
    [missing] = tidy_all([visit["why"][: MAX_LENGTH + 1]])
    return visit.render(
        "search",
        index=index,
        markets=markets_of(index),
        rows=[_row(each, index, market) for each in found],
        products=[_row(each, index, market) for each in products],
        examples=[text for text in examples if index.suggest(text, 1)][:EXAMPLES],
        verdict=verdict_on(missing, index, visit.contents, market) if missing else None,
    )


def export_csv(visit: Visit) -> Response:
    return download("suggestions.csv", export(visit.index(visit["version"])))


def verdict_on(text: str, index: Index, contents: Contents, market: str) -> Verdict:
    """Why the text is or is not suggested. It reads no log, so it reveals nobody's search."""
    if index.blocklist.hides_all([text])[0]:
        return Verdict("It is blocked.", _terms_that_hide(text, contents))
    if start := _shortest_prefix(text, index, market):
        return Verdict(f"It is suggested, from the moment that a visitor has typed “{start}”.")
    if index.changes.removed_names.hold_all([text])[0]:
        return Verdict("It is the name of a product that was deleted or renamed.")
    if index.weight_of(text) is not None:
        why = "It is buried" if _factor(text, index, market) == BURY else "Others fill the list"
        return Verdict(f"{why}, or its product is gone. This version does have it.", can_pin=True)
    settings = Safeguards.read(index.snapshot.manifest).added_to(Settings())
    rule = screen_of(index, index.blocklist, index.changes, settings).verdicts([text]).get(text)
    if rule and rule is not PERSONAL:
        return Verdict(f"Builds leave it out, under the rule for: {rule.reason}.", can_pin=True)
    return Verdict(
        "This version does not have it. A search is suggested once "
        f"{settings.min_searches} different people have made it, and never if it looks like "
        "personal data. To protect visitors, the console does not say whether anybody has. A "
        "build also leaves out a search that found nothing, and joins a misspelling or a "
        "near-duplicate to the commoner spelling.",
        can_pin=True,
    )


def _row(suggestion: Suggestion, index: Index, market: str) -> Row:
    text, cuts = suggestion.text, [0, *(end for ends in suggestion.highlights for end in ends)]
    parts = [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
    notes = [f"{suggestion.kind} from {SOURCES.get(suggestion.source, suggestion.source)}"]
    if (factor := _factor(text, index, market)) is not None:
        notes.append("buried" if factor == BURY else f"boosted × {factor:g}")
    rules, shards = index.rules.by_market(), [each.shard for each in index.searchers()]
    for tag, factor in rules.get(normal_market(market), index.rules).tag_factors.items():
        if any(_has_tag(shard, text, tag) for shard in shards):
            notes.append(f"boosted × {factor:g} with all of {tag}")
    if suggestion.price is not None:
        notes.append(f"{suggestion.price:,.2f} {suggestion.currency or ''}".strip())
    if suggestion.in_stock is False:
        notes.append("sold out, so it comes last")
    if suggestion.url and suggestion.kind != "product":
        notes.append(f"opens {suggestion.url}")
    return Row(suggestion, parts, WAYS.get(suggestion.match, suggestion.match), notes)


def _factor(text: str, index: Index, market: str) -> float | None:
    by_market, wanted = index.rules.factors_by_market(), identity_of(text)
    factors = by_market.get(normal_market(market), by_market[""])
    return next((factors[each] for each in factors if identity_of(each) == wanted), None)


def _has_tag(shard: Shard, text: str, tag: str) -> bool:
    phrase = shard.phrase_spelled(text)
    return phrase is not None and bool(bitmaps.have(shard.tagged(tag), np.array([phrase]))[0])


def _shortest_prefix(text: str, index: Index, market: str) -> str | None:
    """The shortest start of the text for which it is suggested."""
    wanted, top = identity_of(text), index.snapshot.manifest.top
    for start in (text[: end + 1] for end in range(len(text))):
        products = [product.text for product in index.products(start, PRODUCTS, market=market)]
        if wanted in map(identity_of, index.suggest(start, top, market=market) + products):
            return start
    return None


def _terms_that_hide(text: str, contents: Contents) -> tuple[Line, ...]:
    """The terms that block the text. One that the text holds only in disguise is not found."""
    plain = plain_key(text)
    held = (line for key, line in contents.keyed_lines if key in plain)
    suspects = islice((line for line in held if line.kind is not Kind.ALLOWED), SUSPECT_TERMS)
    return tuple(line for line in suspects if blocklist_of([line]).hides_all([text])[0])


ROUTES = [route("GET", "/", try_page), route("GET", "/suggestions.csv", export_csv)]
