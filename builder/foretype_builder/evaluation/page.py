"""A report as one HTML page, with no script and nothing to fetch."""

from html import escape
from importlib.resources import files

from foretype_builder.evaluation.keystrokes import WAYS
from foretype_builder.evaluation.report import NOVELTY, Report, Table, shown
from foretype_builder.evaluation.scores import BANDS, EMPTY, MRR, SUCCESS

MEANINGS = {
    MRR: "1 when the searched query is the first suggestion, ½ when it is the second, and so on.",
    SUCCESS: "How often the searched query is among the ten suggestions.",
    EMPTY: "How often there is no suggestion at all. Lower is better.",
}
WIDTH, HEIGHT = 340, 200
LEFT, RIGHT, TOP, BOTTOM = 42, 322, 10, 160
GRID_LINES = 4
STEPS = 0.01, 0.02, 0.05, 0.1, 0.2, 0.25


def render(report: Report) -> str:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    facts = "".join(f"<li>{escape(fact)}</li>" for fact in report.facts)
    sections = "\n".join(_section(report, measure) for measure in MEANINGS)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Suggestion quality</title>
<style>{style}</style>
<h1>Suggestion quality</h1>
<ul>{facts}</ul>
{_table(report.overall(), labels=2)}
<h2>{NOVELTY}</h2>
{_table(report.by_novelty(), labels=2)}
{sections}
{_losses(report)}
</html>
"""


def _section(report: Report, measure: str) -> str:
    legend = "".join(
        f'<span class="engine-{number}">{escape(name)}</span>'
        for number, name in enumerate(report.scores)
    )
    highest = max(
        scores.get(way, band, measure) or 0
        for scores in report.scores.values()
        for way in WAYS
        for band in BANDS
    )
    step = next((step for step in STEPS if GRID_LINES * step >= highest), STEPS[-1])
    charts = "".join(_chart(report, way, measure, step) for way in WAYS)
    return f"""<h2>{measure[0].upper()}{measure[1:]}</h2>
<p>{MEANINGS[measure]}</p>
<p class="legend">{legend}</p>
<div class="charts">{charts}</div>
<details><summary>Figures</summary>{_table(report.by_length(measure), labels=2)}</details>"""


def _chart(report: Report, way: str, measure: str, step: float) -> str:
    """`step` is the value between two grid lines, the same for the charts of a row."""

    def x(band: str) -> float:
        return round(LEFT + (RIGHT - LEFT) * BANDS.index(band) / (len(BANDS) - 1), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / (GRID_LINES * step), 1)

    parts = [f'<text x="{x(band)}" y="{BOTTOM + 16}">{band}</text>' for band in BANDS]
    parts.append(f'<text x="{(LEFT + RIGHT) / 2}" y="{BOTTOM + 34}">characters typed</text>')
    for value in (line * step for line in range(GRID_LINES + 1)):
        label = f"{value:.2f}" if measure == MRR else f"{value:.0%}"
        parts.append(f'<path class="grid" d="M{LEFT} {y(value)}H{RIGHT}"/>')
        parts.append(f'<text class="level" x="{LEFT - 8}" y="{y(value) + 4}">{label}</text>')
    for number, (name, scores) in reversed([*enumerate(report.scores.items())]):
        values = {band: v for band in BANDS if (v := scores.get(way, band, measure)) is not None}
        line = " ".join(f"{x(band)},{y(value)}" for band, value in values.items())
        dots = "".join(
            f'<circle cx="{x(band)}" cy="{y(value)}" r="3">'
            f"<title>{escape(name)}: {shown(value, measure)}</title></circle>"
            for band, value in values.items()
        )
        parts.append(f'<g class="engine-{number}"><polyline points="{line}"/>{dots}</g>')
    return (
        f"<figure><figcaption>{way.capitalize()} input</figcaption>"
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{measure}, {way} input">'
        f"{''.join(parts)}</svg></figure>"
    )


def _losses(report: Report) -> str:
    if not report.losses:
        return ""
    ours, rival, *_ = report.scores
    rows = [[query, shown(a, MRR), shown(b, MRR)] for query, a, b in report.losses]
    return f"""<h2>Where {escape(rival)} does better</h2>
<p>MRR@10 on clean input, the largest loss first. Rare and unpublished queries are never named.</p>
{_table([["query", ours, rival], *rows], labels=1)}"""


def _table(table: Table, labels: int) -> str:
    """The first `labels` columns are text, and the rest figures."""

    def row(cells: list[str], tag: str) -> str:
        kinds = ["label"] * labels + ["figure"] * (len(cells) - labels)
        return "<tr>" + "".join(
            f'<{tag} class="{kind}"><bdi>{escape(cell)}</bdi></{tag}>'
            for cell, kind in zip(cells, kinds, strict=True)
        )

    head, *body = table
    return "\n".join(
        ["<table>", row(head, "th"), *(row(cells, "td") for cells in body), "</table>"]
    )
