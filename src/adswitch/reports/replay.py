"""The HTML report of a replay."""

from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from adswitch.analysis.replay import Replay
from adswitch.reports import replay_text as text
from adswitch.reports.page import write_page
from adswitch.reports.plots import GREY, colour, image_source, legend, new_plot, rate_ticks, styled


def write_report(result: Replay, path: str | PathLike[str]) -> None:
    """Write one self-contained HTML file."""
    with styled():
        plots = {"values": image_source(values_plot(result)), "curves": image_source(curves_plot(result))}
    write_page(
        path,
        "replay.html",
        title="Replay of " + ", ".join(Path(source).name for source in result.provenance.sources[:3]),
        setting=f"{result.provenance.rows:,} decisions among {len(result.arms)} arms, seed {result.seed}",
        answer=text.answer(result),
        caveats=text.caveats(result),
        header=text.HEADER,
        rows=text.rows(result),
        plots=plots,
        notes=result.provenance.notes(),
    )


def values_plot(result: Replay) -> Figure:
    specs = text.ranked(result)
    figure, axes = new_plot(1.2 + 0.45 * len(specs))
    for row, rate in enumerate([*(result[spec].snips for spec in specs), result.logged]):
        shade = colour(row) if row < len(specs) else GREY
        axes.plot([rate.low, rate.high], [row, row], color=shade, linewidth=2.5)
        axes.plot(rate.rate or 0, row, "o", color=shade, markersize=8)
    axes.set_yticks(range(len(specs) + 1), [*specs, "the log itself"])
    axes.set(xlabel="reward per decision", ylim=(len(specs) + 0.6, -0.6))
    axes.xaxis.set_major_formatter(rate_ticks(result.provenance.amounts))
    axes.grid(axis="y", visible=False)
    return figure


def curves_plot(result: Replay) -> Figure:
    specs = text.ranked(result)
    figure, axes = new_plot()
    curves = np.array([*(result[spec].curve for spec in specs), result.logged_curve])
    shades = [*map(colour, range(len(specs))), GREY]
    lines = [
        axes.plot(result.curve_rows, curve, color=shade)[0]
        for curve, shade in zip(curves, shades, strict=True)
    ]
    settled = curves[:, curves.shape[1] // 10 :]  # The first few rows swing widely.
    axes.set(xlabel="decisions", ylabel="reward per decision so far", xlim=(0, result.curve_rows[-1]))
    axes.set_ylim(0, 1.2 * settled.max() or 1)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(rate_ticks(result.provenance.amounts))
    legend(figure, lines, [*specs, "the log itself"])
    return figure
