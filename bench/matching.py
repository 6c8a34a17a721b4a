"""What each way of matching costs: bytes in a version, and CPU time in plain calls."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import process_time

import click
from pypinyin import lazy_pinyin

from bench import visitors
from bench.corpus import phrases_in
from foretype.index import Index
from foretype.rules import Rules
from foretype.search.completions import INDEX
from foretype.snapshot.lexicon import TABLES
from foretype.text.characters import HAN
from foretype.text.keyboards import retyped
from foretype_cli.terminal import echo_table

ROUNDS = 3
SYNONYMS = 100

_TWO_WORDS = r"([a-z]{4,}) ([a-z]{4,})"

Typing = Callable[[str], str]
"""From a phrase in lower case to what is typed for it, or to nothing."""


def _rewritten(pattern: str, template: str) -> Typing:
    match = re.compile(pattern).fullmatch
    return lambda phrase: found.expand(template) if (found := match(phrase)) else ""


def _in_latin_keys(phrase: str) -> str:
    return "".join(retyped(phrase, [])[:1]) if re.fullmatch("[а-я ]{4,}", phrase) else ""


def _in_pinyin(phrase: str) -> str:
    return "".join(lazy_pinyin(phrase)) if re.fullmatch(f"[{HAN}]{{2,}}", phrase) else ""


MECHANISMS: dict[str, tuple[Typing, tuple[str, ...]]] = {
    "Another ending": (_rewritten(_TWO_WORDS + "(?<!s)", r"\1 \2s "), ("forms",)),
    "Two words joined": (_rewritten(_TWO_WORDS, r"\1\2"), ("forms",)),
    "A code split": (_rewritten(r"(.*[a-z])(\d{2,}).*", r"\1 \2"), ("parts",)),
    "A typo and a moved word": (_rewritten(r"([a-z]{4,}) (\w\w)\w(\w{3,})", r"\2\3 \1"), ()),
    "A word too many": (_rewritten(_TWO_WORDS, r"\1 xqzvw \2"), ()),
    "The wrong layout": (_in_latin_keys, ()),
    "Pinyin": (_in_pinyin, ("sounds",)),
    "Chinese in another order": (
        _rewritten(f"([{HAN}]{{2}})([{HAN}]{{2,}})", r"\2\1"),
        ("simplified", "traditional"),
    ),
}
"""Each with the lexicon's tables that serve it."""


@click.command()
@click.argument("store")
@click.option("--count", type=click.IntRange(1), default=2000, help="Texts of each kind.")
def command(store: str, count: int) -> None:
    """Time each way of matching on a store, and completions if it has them."""
    index, wanted = Index.open(store), visitors.wanted(phrases_in(store))
    plain = visitors.prefixes(wanted)[: 10 * count]
    unit = _cpu_time(index, plain)
    rows = [["typed", "texts", "kB", "µs", "plain calls"]]
    for title, texts, size, seconds in [
        ("Plain prefixes", len(plain), 0, unit),
        *_mechanisms(index, wanted, count),
        *_completions(index, plain),
    ]:
        times = f"{seconds * 1e6:.1f}", f"{seconds / unit:.1f}"
        rows.append([title, f"{texts:,}", f"{size / 1000:,.0f}", *times])
    echo_table(rows)


def _mechanisms(
    index: Index, wanted: Sequence[str], count: int
) -> Iterator[tuple[str, int, int, float]]:
    phrases = [*dict.fromkeys(phrase.lower() for phrase in wanted)]
    sizes = dict(zip(TABLES, map(len, index.snapshot.lexicon.blobs), strict=True))
    for title, (typing, tables) in MECHANISMS.items():
        if texts := [*filter(None, map(typing, phrases))][:count]:
            yield title, len(texts), sum(sizes[name] for name in tables), _cpu_time(index, texts)
    words = [phrase for phrase in phrases if re.fullmatch("[a-z]{4,}", phrase)][: 2 * SYNONYMS]
    if pairs := [*zip(words[::2], words[1::2], strict=False)]:
        rules = Rules.parse("synonyms:\n" + "".join(f"- ['{a}', '{b}']\n" for a, b in pairs))
        yield "A synonym", len(words), 0, _cpu_time(Index(index.snapshot, rules=rules), words)


def _completions(index: Index, plain: Sequence[str]) -> Iterator[tuple[str, int, int, float]]:
    """The time that they add: the same calls, less those to a version that has no runs."""
    snapshot = index.snapshot
    if snapshot.manifest.completions:
        without = Index(replace(snapshot, manifest=replace(snapshot.manifest, completions={})))
        size = sum(map(len, snapshot.indexes[INDEX][0].parts.files.values()))
        changed = [text for text in plain if index.suggest(text) != without.suggest(text)]
        for title, texts in ("Completions add, to all", plain), ("to calls that get one", changed):
            if texts:
                yield title, len(texts), size, _cpu_time(index, texts) - _cpu_time(without, texts)


def _cpu_time(index: Index, texts: Sequence[str]) -> float:
    """For one call, in the quickest of a few rounds."""
    taken = []
    for _ in range(ROUNDS):
        started = process_time()
        for text in texts:
            index.suggest(text)
        taken.append(process_time() - started)
    return min(taken) / len(texts)
