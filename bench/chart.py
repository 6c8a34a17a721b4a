"""The chart of Foretype beside its peers."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.comparison import SAME_BUILD, in_order
from bench.peers.ours import Foretype, Nginx, UncachedForetype
from bench.results import Measured, amount
from foretype.errors import ForetypeError

OURS, THEIRS, CEILING, FAINT = "#2563eb", "#8b95a5", "#d5dae1", "#57606a"
PANELS = (
    ("Requests over HTTP, one core", "more is better", "full", "per_second", "/s"),
    ("One call without HTTP, mean", "less is better", "calls", "mean", "µs"),
    ("Build time, two cores", "less is better", "build", "seconds", "s"),
    ("Size", "less is better", "build", "size", "MB"),
)
# Text stays text, and the same figures give the same file.
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "foretype",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
}


def draw(measured: Measured, machine: str, path: Path) -> None:
    peers = in_order(measured)
    if "build" not in peers.get(Foretype.name, {}):
        raise ForetypeError("these results do not have Foretype beside its peers: run `peers`")
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(11, 5.6), layout="constrained")
        for axes, (title, better, part, name, unit) in zip(
            figure.subplots(2, 2).flat, PANELS, strict=True
        ):
            values = {peer: found[part][name] for peer, found in peers.items() if part in found}
            if part == "build":
                values = {peer: value for peer, value in values.items() if peer not in SAME_BUILD}
            _bars(
                axes,
                dict(sorted(values.items(), key=lambda bar: bar[1], reverse=unit == "/s")),
                unit,
            )
            axes.set_title(f"{title} ({better})", loc="left", fontsize=10, fontweight="bold")
        phrases = peers[Foretype.name]["build"]["phrases"]
        figure.supxlabel(f"{phrases:,} phrases. {machine}.", fontsize=9, color=FAINT)
        figure.savefig(path, metadata={"Date": None})


def _bars(axes: Axes, values: dict[str, float], unit: str) -> None:
    colours = {Foretype.name: OURS, UncachedForetype.name: OURS, Nginx.name: CEILING}
    bars = axes.barh([*values], [*values.values()], color=[colours.get(n, THEIRS) for n in values])
    axes.bar_label(bars, [amount(value, unit) for value in values.values()], padding=4, fontsize=9)
    axes.invert_yaxis()
    axes.margins(x=0.22)
    axes.set_xticks([])
    axes.tick_params(length=0, labelsize=9)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
