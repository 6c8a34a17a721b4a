"""How good the answers are: a replayed log beside completype, slips, and what completions cost."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path
from random import Random
from time import process_time

import click
import numpy as np
import pyarrow as pa
from rapidfuzz.distance import OSA

from bench import visitors
from bench.corpus import phrases_in
from foretype.errors import ForetypeError
from foretype.index import Index
from foretype.search.request import Request
from foretype.text.keys import typed_length
from foretype_builder.evaluation.keystrokes import with_typo
from foretype_builder.evaluation.scores import TOP, Engine
from foretype_builder.evaluation.trial import prepare
from foretype_builder.settings import Settings
from foretype_cli.commands.eval import echo_report, replay_options
from foretype_cli.inputs import input_options
from foretype_cli.terminal import echo_table

SHORTEST_PREFIX = 6
TURNS = 3
_GUESSES = "typo", "layout", "partial"


@click.group()
def command() -> None:
    """Measure the quality of answers."""


@command.command()
@replay_options
@input_options
def log(settings: Settings, holdout: float, sample: int, html: Path | None) -> None:
    """`foretype eval`, with completype on the same phrases and weights as a third engine."""
    trial = prepare(settings, holdout=holdout, sample=sample)
    rivals = {"baseline": trial.baseline.suggest, "completype": _completype(trial.index)}
    echo_report(trial.compare(rivals), html)


def _completype(like: Index) -> Engine:
    import completype

    texts, weights = zip(*like.snapshot.popular(like.snapshot.manifest.phrases), strict=True)
    scores = np.log1p(weights)
    documents = {"id": np.arange(len(texts)), "text": texts, "popularity": scores / scores.max()}
    index = completype.Index.from_documents(pa.table(documents))
    return lambda text, _: [found.text for found in index.complete(text, TOP)]


@command.command()
@click.argument("store")
@click.option("--count", type=click.IntRange(1), default=5000, help="Texts to type of each kind.")
def completions(store: str, count: int) -> None:
    """The CPU time that completions add to a call, in plain calls. The target is three at most."""
    index = Index.open(store)
    snapshot = index.snapshot
    without = Index(replace(snapshot, manifest=replace(snapshot.manifest, completions={})))
    wanted = visitors.wanted(phrases_in(store))
    prefixes = visitors.prefixes(wanted)
    completed = (text for text in prefixes if index.search(Request(text)).has_completions)
    kinds = {
        "any prefix": prefixes[:count],
        "a prefix that gets a completion": [*islice(completed, count)],
        "a new start to a known phrase": visitors.unseen(wanted)[:count],
    }
    rows = [["typed", "plain call, µs", "without", "with", "plain calls added"]]
    for kind, texts in filter(itemgetter(1), kinds.items()):
        sides = (without, prefixes[:count]), (without, texts), (index, texts)
        turns = [[_cpu_micros(*side) for side in sides] for _ in range(TURNS)]
        plain, before, after = np.median(turns, axis=0)
        rows.append([kind, *(f"{n:.1f}" for n in (plain, before, after, (after - before) / plain))])
    echo_table(rows)


def _cpu_micros(index: Index, texts: Sequence[str]) -> float:
    started = process_time()
    for text in texts:
        index.suggest(text)
    return 1e6 * (process_time() - started) / len(texts)


@dataclass(frozen=True)
class Slip:
    phrase: str
    meant: str
    typed: str


@command.command()
@click.argument("store")
@click.option("--count", type=click.IntRange(1), default=10_000, help="Slips to try of each kind.")
@click.option(
    "--misspellings",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV file of real slips under a header: the correct form, then the misspelling.",
)
def slips(store: str, count: int, misspellings: Path | None) -> None:
    """How often a mistyped phrase is back in the top ten.

    The targets are 90% for one edit and 60% for two. A slip counts where the text that was meant
    finds the phrase, and the text that was typed finds nothing exactly.
    """
    index, phrases = Index.open(store), phrases_in(store)
    evenly = phrases["text"].take(np.random.default_rng(visitors.SEED).permutation(len(phrases)))
    kinds: dict[str, Iterable[Slip]] = {
        "one slip, phrases drawn by weight": _made(visitors.wanted(phrases)),
        "one slip, phrases drawn evenly": _made(evenly[: 2 * count].to_pylist()),
    }
    if misspellings:
        real = {slip: OSA.distance(slip.meant, slip.typed) for slip in _real(index, misspellings)}
        kinds["real misspellings, one edit"] = [slip for slip in real if real[slip] == 1]
        kinds["real misspellings, two edits"] = [slip for slip in real if real[slip] == 2]
        kinds["real misspellings, more edits"] = [slip for slip in real if real[slip] > 2]
    rows = [["slips", "tried", "counted", "in the top ten", "first"]]
    for kind, made in kinds.items():
        tried = [*islice(made, count)]
        ranks = [rank for slip in tried if (rank := _rank(index, slip)) is not None]
        found = np.count_nonzero(ranks), ranks.count(1)
        shares = (f"{part / len(ranks):.1%}" if ranks else "-" for part in found)
        rows.append([kind, f"{len(tried):,}", f"{len(ranks):,}", *shares])
    echo_table(rows)


def _made(phrases: Sequence[str]) -> Iterator[Slip]:
    """Each phrase cut at a random length, with one letter lost, added, changed or swapped."""
    chance = Random(visitors.SEED)
    for phrase in phrases:
        if typed_length(phrase) >= SHORTEST_PREFIX:
            meant = phrase[: chance.randint(SHORTEST_PREFIX, len(phrase))]
            yield Slip(phrase, meant, with_typo(meant, chance))


def _real(index: Index, file: Path) -> Iterator[Slip]:
    """The phrase that is meant is the first that the correct form finds."""
    with file.open(encoding="utf-8-sig", newline="") as lines:
        rows = [row for row in csv.reader(lines) if any(row)][1:]
    if any(len(row) != 2 for row in rows):
        raise ForetypeError(f"{file}: expected two columns, the correct form and the misspelling")
    for meant, typed in rows:
        yield Slip(next(iter(index.suggest(meant, 1)), meant), meant, typed)


def _rank(index: Index, slip: Slip) -> int | None:
    """From 1, 0 if the phrase is not back, and None if the slip does not count."""
    meant, typed = index.explain(slip.meant, TOP), index.explain(slip.typed, TOP)
    is_found = any(each.text == slip.phrase and each.match not in _GUESSES for each in meant)
    if not is_found or any(each.match not in _GUESSES for each in typed):
        return None
    return next((rank for rank, each in enumerate(typed, 1) if each.text == slip.phrase), 0)
