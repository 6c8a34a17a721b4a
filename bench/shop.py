"""A shop with everything on, and every feature through every interface on it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict
from functools import cache, partial
from itertools import groupby

from bench import console, interfaces, serving
from bench.corpus import Shop
from bench.features import FEATURES, PLAIN, Feature
from bench.results import Key, Measured, Results, amount, gap, markdown
from bench.stores import Documents, scratch_copy

TEXTS, FEWEST_TEXTS = 30_000, 20
SLOW = 10
SET_UP = "Setting up"
BUILD = "build"
INTERFACES: dict[str, interfaces.Interface] = {
    "python": interfaces.library,
    "http": interfaces.box,
    "algolia": interfaces.algolia,
    "opensearch": interfaces.opensearch,
    "cli": interfaces.command_line,
    "mounted": interfaces.mounted_app,
}
OTHERS = {"serving": serving.serving, "forwarding": serving.forwarding, "console": console.pages}
SECTIONS = [BUILD, *INTERFACES, *OTHERS]
USUAL = [section for section in SECTIONS if section not in ("mounted", "forwarding", "console")]


def measure(shop: Shop, sections: Collection[str], seconds: float, results: Results) -> None:
    with results.measuring(BUILD, shop.name, "The shop") as built:
        built |= asdict(shop.build())
    if not built:
        return
    if chosen := [section for section in INTERFACES if section in sections]:
        with results.measuring(chosen[0], shop.name, SET_UP):
            _measure_features(shop, chosen, seconds, results)
    for section in filter(sections.__contains__, OTHERS):
        with results.measuring(section, shop.name, SET_UP):
            # These have few rows, and their percentiles need the time.
            for row, take in OTHERS[section](shop, 4 * seconds):
                with results.measuring(section, shop.name, row) as figures:
                    figures |= take()


def _measure_features(
    shop: Shop, sections: Sequence[str], seconds: float, results: Results
) -> None:
    @cache
    def texts_for(feature: Feature) -> list[str]:
        """Empty where the shop has next to nothing of the kind."""
        texts = feature.typing(shop.corpus.wanted[:TEXTS])
        return texts if len(texts) >= FEWEST_TEXTS else []

    documents = Documents(shop.corpus)
    with scratch_copy(shop.store) as store:
        for held, group in groupby(FEATURES, lambda feature: feature.documents):
            store.hold(held(documents))
            features = [*filter(texts_for, group)]
            for section in sections:
                with (
                    results.measuring(section, shop.name, f"{SET_UP}: {features[0].title}"),
                    INTERFACES[section](store.path, seconds) as timer,
                ):
                    for feature in features:
                        with results.measuring(section, shop.name, feature.title) as figures:
                            figures |= timer(feature, texts_for(feature))


def render(measured: Measured) -> str:
    def times_plain(key: Key) -> str:
        plain = measured.get(key._replace(row=PLAIN), {}).get("mean")
        if not plain or key.row == PLAIN:
            return ""
        times = measured[key]["mean"] / plain
        return f" (**{times:.0f}×**)" if times > SLOW else f" ({times:.1f}×)"

    def figure(name: str, unit: str, key: Key) -> str:
        return amount(measured[key][name], unit)

    def mean(key: Key) -> str:
        return figure("mean", "µs", key) + times_plain(key)

    def rate(key: Key) -> str:
        return figure("per_second", "/s", key) + times_plain(key)

    def load(key: Key) -> str:
        return f"{figure('per_second', '/s', key)}, {figure('p99', 'ms', key)}"

    def page(key: Key) -> str:
        return f"{figure('median', 'ms', key)}, {figure('slowest', 'ms', key)}"

    def build(key: Key) -> str:
        costs = ("seconds", "s"), ("peak_memory", "MB"), ("size", "MB")
        phrases = f"{measured[key]['phrases']:,}"
        return ", ".join([*(figure(name, unit, key) for name, unit in costs), phrases])

    table = partial(_by_shop, measured)
    uncached = "with no cache: requests (cost in plain calls)"
    return "".join(
        [
            table("Build: time, peak memory, size, phrases published", [BUILD], build),
            table("Python: mean (in plain calls)", ["python"], mean),
            table("Python: p99", ["python"], partial(figure, "p99", "µs")),
            table(f"The box's call, {uncached}", ["http"], rate),
            table(f"Algolia's call, {uncached}", ["algolia"], rate),
            table(f"OpenSearch's call, {uncached}", ["opensearch"], rate),
            table("`foretype suggest`, start to end", ["cli"], partial(figure, "mean", "ms")),
            table("The mounted app, with no cache: mean (in plain calls)", ["mounted"], mean),
            table("Serving the box's call: requests, p99", ["serving", "forwarding"], load),
            table("The console: median, slowest", ["console"], page),
        ]
    )


def _by_shop(
    measured: Measured, title: str, sections: Collection[str], show: Callable[[Key], str]
) -> str:
    cells: dict[str, dict[str, str]] = {}
    for key, figures in measured.items():
        if key.section in sections:
            cell = gap(figures) if "error" in figures else show(key)
            failed = f", {figures['failed']:,} failed" if figures.get("failed") else ""
            cells.setdefault(key.row, {})[key.corpus] = cell + failed
    places = {feature.title: place for place, feature in enumerate(FEATURES)}
    shops = sorted({name for row in cells.values() for name in row}, key=_text_and_size)
    rows = [
        [row, *(cells[row].get(name, "") for name in shops)]
        for row in sorted(cells, key=lambda row: places.get(row, len(places)))
    ]
    return markdown(title, ["", *shops], rows)


def _text_and_size(name: str) -> tuple[str, int]:
    size, _, text = name.partition(" ")
    return text, int(size.replace(",", ""))
