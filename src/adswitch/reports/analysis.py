"""The HTML report of an analysis."""

import base64
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator

from adswitch.analysis.analyze import Analysis, intervals
from adswitch.reports import analysis_text as text
from adswitch.reports.page import PALETTE, write_page
from adswitch.reports.plots import GREY, colour, image_source, legend, new_plot, rate_ticks, styled

MOST_POINTS = 200
MOST_DUELS = 3
MOST_MARKED_CHANGES = 60


def write_report(analysis: Analysis, path: str | PathLike[str]) -> None:
    """Write one self-contained HTML file."""
    charts = _Charts(analysis)
    with styled():
        plots = {"rates": image_source(charts.rates()), "traffic": image_source(charts.traffic())}
        duels = [(charts.duel_text(*pair), image_source(charts.duel(*pair))) for pair in charts.pairs()]
    log = analysis.log
    write_page(
        path,
        "analysis.html",
        title=", ".join(Path(source).name for source in log.provenance.sources[:3]),
        setting=text.setting(analysis),
        answer=text.answer(analysis),
        caveats=text.caveats(analysis),
        has_best=analysis.best is not None,
        header=text.HEADER,
        rows=text.rows(analysis),
        split="data:text/csv;base64," + base64.b64encode(text.split_csv(analysis).encode()).decode(),
        plots=plots,
        point=text.periods(log, charts.step),
        undrawn=len(log.arms) - len(charts.shown),
        duels=duels,
        changes=analysis.changes,
        notes=log.notes,
    )


class _Charts:
    """The log in at most MOST_POINTS steps, with as many arms as there are colours."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.log = analysis, analysis.log
        count = len(self.log.labels)
        self.step = -(-count // MOST_POINTS)
        firsts = np.arange(0, count, self.step)
        self.x = (firsts + np.minimum(firsts + self.step, count) - 1) / 2
        self.trials = np.add.reduceat(self.log.trials, firsts)
        self.rate = np.add.reduceat(self.log.rewards, firsts) / np.where(self.trials, self.trials, np.nan)
        self.low, self.high = intervals(self.log, self.rate, self.trials)
        self.ranked = [
            self.log.arms.index(name) for name in text.ranked(analysis) if analysis.arms[name].trials
        ]
        named = [arm for pair in self.pairs() for arm in pair]
        busiest = np.argsort(-self.trials.sum(axis=0), kind="stable").tolist()
        order = [*named, *(arm for arm in busiest if arm not in analysis.verdict.thin)]
        order = [arm for arm in order if self.trials[:, arm].any()]
        self.shown = list(dict.fromkeys(order))[: len(PALETTE)]

    def pairs(self) -> list[tuple[int, int]]:
        """The arms whose order the answer rests on: the top two now, and those of the last changes."""
        pairs = [(change.best, change.previous) for change in self.analysis.verdict.changes[::-1]]
        pairs += [(self.ranked[0], self.ranked[1])] if len(self.ranked) > 1 else []
        distinct = [pair for at, pair in enumerate(pairs) if {pair, pair[::-1]}.isdisjoint(pairs[:at])]
        return distinct[:MOST_DUELS]

    def rates(self) -> Figure:
        figure, axes = new_plot(4.0)
        lines = []
        for index, arm in enumerate(self.shown):
            style: dict[str, Any] = {"color": colour(index), "zorder": 3 - index / 10}
            lines += axes.plot(self.x, self.rate[:, arm], marker=".", markersize=3, linewidth=1.4, **style)
            has_rate = self.trials[:, arm] > 0
            axes.fill_between(
                self.x, self.low[:, arm], self.high[:, arm], has_rate, alpha=0.15, lw=0, **style
            )
        # A few freak rates may run off the top, rather than flatten all the others.
        top = max(
            np.quantile(np.minimum(self.high, 1.5 * self.rate)[self.trials[:, arm] > 0, arm], 0.95)
            for arm in self.shown
        )
        amounts = self.log.provenance.amounts
        axes.set(ylabel="reward per trial", ylim=(0, (1.25 * top if amounts else min(1.25 * top, 1.02)) or 1))
        axes.yaxis.set_major_formatter(rate_ticks(amounts))
        self._time_axis(axes)
        legend(figure, lines, [self.log.arms[arm] for arm in self.shown])
        return figure

    def duel(self, arm: int, rival: int) -> Figure:
        figure, axes = new_plot(2.6)
        scale, unit = (1, "per trial") if self.log.provenance.amounts else (100, "percentage points")
        gap = scale * (self.rate[:, arm] - self.rate[:, rival])
        bars = [
            axes.bar(
                self.x,
                np.nan_to_num(side * gap).clip(0) * side,
                0.85 * self.step,
                color=colour(self.shown.index(leader)),
            )
            for side, leader in ((1, arm), (-1, rival))
        ]
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set(ylabel=f"gap, {unit}")
        axes.use_sticky_edges = False
        self._time_axis(axes)
        legend(
            figure,
            [bar.patches[0] for bar in bars],
            [f"{self.log.arms[leader][:30]} ahead" for leader in (arm, rival)],
        )
        return figure

    def duel_text(self, arm: int, rival: int) -> str:
        """A count that the reader can check against the bars."""
        cuts = [c.period for c in self.analysis.verdict.changes if {c.previous, c.best} == {arm, rival}][-2:]
        gap = self.rate[:, arm] - self.rate[:, rival]

        def score(first: float, stop: float) -> str:
            part = gap[(self.x >= first) & (self.x < stop) & ~np.isnan(gap)]
            whole = text.periods(self.log, len(part)) if self.step == 1 else f"{len(part)} bars"
            return f"{(part > 0).sum()} of {whole}"

        names = f"“{self.log.arms[arm]}” was ahead of “{self.log.arms[rival]}” in"
        if not cuts:
            return f"{names} {score(0, np.inf)} in which both ran."
        start = f"between {text.when(self.log, cuts[0], True)} and" if len(cuts) > 1 else "before"
        before = score(cuts[0] if len(cuts) > 1 else 0, cuts[-1])
        date, after = text.when(self.log, cuts[-1], True), score(cuts[-1], np.inf)
        return f"{names} {before} {start} {date}, and in {after} from then on."

    def traffic(self) -> Figure:
        figure, axes = new_plot(2.6)
        others = self.trials.sum(axis=1) - self.trials[:, self.shown].sum(axis=1)
        layers = [*self.trials[:, self.shown].T, *[others] * bool(others.any())]
        edges = np.append(np.arange(len(self.x)) * self.step, len(self.log.labels)) - 0.5
        heights = [np.append(layer, layer[-1]) for layer in layers]
        colours = [*PALETTE[: len(self.shown)], GREY]
        areas = axes.stackplot(edges, heights, colors=colours, step="post", alpha=0.85, lw=0)
        axes.set(ylabel="trials")
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        self._time_axis(axes)
        legend(figure, areas, [*(self.log.arms[arm] for arm in self.shown), "other arms"][: len(layers)])
        return figure

    def _time_axis(self, axes: Axes) -> None:
        count = len(self.log.labels)
        with_year = self.log.kind == "dated" and np.ptp(self.log.starts) > np.timedelta64(300, "D")

        def label(x: float, _: object) -> str:
            if not 0 <= x < count:
                return ""
            return self.log.labels[int(x)][:10] if with_year else text.when(self.log, int(x), short=True)

        axes.set_xlim(-0.5, count - 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(FuncFormatter(label))
        axes.grid(axis="x", visible=False)
        for change in self.analysis.verdict.changes[-MOST_MARKED_CHANGES:]:
            axes.axvspan(change.earliest - 0.5, change.latest - 0.5, color=GREY, alpha=0.2, lw=0, zorder=0)
            axes.axvline(change.period - 0.5, color="#333", linewidth=0.9, linestyle=(0, (2, 3)), zorder=4)
