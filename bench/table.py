"""The table of targets: each row's measure, what it stands beside, and its Must and Goal."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from bench import protocols, visitors
from bench.costliest import costliest
from bench.load import Result
from bench.programs import NO_CACHE
from bench.results import Figures, Measured, Results, amount, gap, markdown, rows_of
from bench.targets import NEW_TRENDS_SECONDS, STEADY_RATE, SWAPS, Targets
from foretype.index import Index

LONG_TITLES = 100_000
SECTIONS = {False: "Targets", True: "Targets, with a blocklist, rules and both overlays"}
HEADER = "Measure", "Foretype", "Beside", "Ratio", "Must", "Goal", "Meets"


@dataclass(frozen=True)
class Row:
    """With a peer, `must` and `goal` are ratios to its figure. Without, they are in base units."""

    title: str
    unit: str
    peer: str | None
    must: float
    goal: float
    measure: Callable[[Targets], Figures]

    def cells(self, figures: Figures) -> list[str]:
        if "error" in figures:
            return [self.title, gap(figures)]
        score, targets = figures["ours"], (self.must, self.goal)
        if self.peer:
            score /= figures["theirs"]
            beside = [f"{self.peer} {amount(figures['theirs'], self.unit)}"]
            beside += [amount(ratio, "×") for ratio in (score, *targets)]
        else:
            beside = ["", "", *(amount(target, self.unit) for target in targets)]
        verdict = f"neither: {n:,} failed" if (n := figures.get("failed")) else self._met(score)
        return [self.title, amount(figures["ours"], self.unit), *beside, verdict]

    def _met(self, score: float) -> str:
        better = 1 if self.goal > self.must else -1
        for name, target in ("Goal", self.goal), ("Must", self.must):
            if better * score >= better * target:
                return name
        return "neither"


def _beside(ours: float, theirs: float) -> Figures:
    return {"ours": ours, "theirs": theirs}


def _rate(ours: Result, theirs: Result) -> Figures:
    return _beside(ours.per_second, theirs.per_second) | {"failed": ours.failed}


def _p99(ours: Result) -> Figures:
    return {"ours": ours.p99, "failed": ours.failed}


def _build_time(run: Targets) -> Figures:
    return _beside(run.build.seconds, run.completype.build(again=True).seconds)


def _tenfold(run: Targets) -> Figures:
    build = run.source.corpus(10 * run.source.full.size).build(again=True)
    return {"ours": build.peak_memory} | vars(build)


def _box(run: Targets, *options: str) -> Figures:
    return run.beside_nginx(run.box_requests, *options)


def _costliest(run: Targets) -> Figures:
    count = min(LONG_TITLES, run.source.full.size)
    corpora = run.source.full, run.source.corpus(count, "vietnamese")
    seconds, text = max(costliest(Index.open(each.store), each.wanted) for each in corpora)
    return {"ours": seconds, "text": text}


def _typos(run: Targets) -> Figures:
    requests = visitors.requests(visitors.mistyped(run.source.full.wanted))
    return run.beside_nginx(requests, NO_CACHE)


def _compat(protocol: str, *options: str) -> Callable[[Targets], Figures]:
    def measure(run: Targets) -> Figures:
        requests = getattr(protocols, protocol)(run.source.full.prefixes)
        return run.beside_box(requests, f"--compat={protocol}", *options)

    return measure


def _sale(run: Targets) -> Figures:
    return _p99(run.across_swaps(STEADY_RATE, run.documents.blocklist | run.documents.trends()))


# fmt: off
ROWS = {
    "box": Row("The search box's call, cache warm", "/s", "nginx", 0.5, 0.8, _box),
    "box-uncached": Row("The same, with `--cache-mb 0`", "/s", "nginx", 0.2, 0.35,
        lambda run: _box(run, NO_CACHE)),
    "steady": Row(f"Its p99 at {STEADY_RATE:,} calls/s, across {SWAPS} swaps", "ms", None,
        0.01, 0.001, lambda run: _p99(run.across_swaps(STEADY_RATE))),
    "sale": Row("The same, with trends and a blocklist", "ms", None, 0.01, 0.001, _sale),
    "cached": Row("A plain call, cache warm", "/s", "nginx", 0.8, 0.95,
        lambda run: run.beside_nginx(run.requests)),
    "trends": Row(f"The same, with new trends every {NEW_TRENDS_SECONDS} s", "/s", "nginx",
        0.5, 0.8, lambda run: _rate(run.under_changing_trends(), run.on_nginx(run.requests))),
    "uncached": Row("A plain call, with `--cache-mb 0`", "/s", "nginx", 0.3, 0.5,
        lambda run: run.beside_nginx(run.requests, NO_CACHE)),
    "typos": Row("The same, every prefix with one typo", "/s", "nginx", 0.08, 0.2, _typos),
    "algolia": Row("Algolia's call, cache warm", "/s", "the box's", 0.5, 0.8, _compat("algolia")),
    "algolia-uncached": Row("The same, with no cache", "/s", "the box's", 0.5, 0.8,
        _compat("algolia", NO_CACHE)),
    "opensearch": Row("OpenSearch's call, cache warm", "/s", "the box's", 0.5, 0.8,
        _compat("opensearch")),
    "opensearch-uncached": Row("The same, with no cache", "/s", "the box's", 0.5, 0.8,
        _compat("opensearch", NO_CACHE)),
    "costliest": Row("The costliest call", "ms", None, 0.005, 0.001, _costliest),
    "suggest": Row("`Index.suggest`, mean", "µs", "completype", 1 / 60, 1 / 140,
        lambda run: _beside(run.suggest().mean, run.completype.timing().mean)),
    "start": Row("From a node's start to its first answer", "s", None, 3, 0.5,
        lambda run: {"ours": run.first_answer()}),
    "memory": Row("Private memory of a worker, cache full", "MB", None, 100e6, 60e6,
        lambda run: {"ours": run.memory_with_full_cache()}),
    "size": Row("Snapshot size", "MB", "completype", 0.8, 0.5,
        lambda run: _beside(run.source.build().size, run.completype.build().size)),
    "build": Row("Build time, 2 cores", "s", "completype", 1.5, 0.5, _build_time),
    "build-memory": Row("Builder's peak memory", "MB", None, 2e9, 1e9,
        lambda run: {"ours": run.build.peak_memory}),
    "tenfold": Row("The same at ten times the phrases", "MB", None, 4e9, 1e9, _tenfold),
}
# fmt: on


def measure(run: Targets, names: Collection[str], results: Results) -> None:
    for name in filter(names.__contains__, ROWS):
        with results.measuring(SECTIONS[run.with_documents], "full", name) as figures:
            figures |= ROWS[name].measure(run)


def render(measured: Measured) -> str:
    tables = []
    for section in SECTIONS.values():
        found = rows_of(measured, section)
        rows = [row.cells(found[name]) for name, row in ROWS.items() if name in found]
        tables.append(markdown(section, HEADER, rows))
    return "".join(tables)
