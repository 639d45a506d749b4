"""The HTML report of an analysis."""

import base64
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from adswitch.analysis.analyze import Analysis, intervals
from adswitch.pages.charts import GREY, PALETTE, Chart, chart, colour, series
from adswitch.reports import analysis_text as text
from adswitch.reports.page import write_page

MOST_POINTS = 200
MOST_DUELS = 3


def write_report(analysis: Analysis, path: str | PathLike[str]) -> None:
    """Write one self-contained HTML file."""
    charts = _Charts(analysis)
    plots = {"rates": charts.rates(), "traffic": charts.traffic()}
    duels = [(charts.duel_text(*pair), charts.duel(*pair)) for pair in charts.pairs()]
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
        changes=[
            [each.best, each.previous, each.time, each.earliest, each.latest] for each in analysis.changes
        ],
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
        named = [*pair for pair in self.pairs()]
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

    def rates(self) -> Chart:
        lines, known = [], np.where(self.trials, 1, np.nan)
        for at, arm in enumerate(self.shown):
            band = [(self.low * known)[:, arm], (self.high * known)[:, arm]]
            lines.append(series(self.log.arms[arm], colour(at), range(len(self.x)), self.rate[:, arm], band))
        # A few freak rates may run off the top, rather than flatten all the others.
        top = max(np.nanquantile(np.minimum(self.high, 1.5 * self.rate)[:, arm], 0.95) for arm in self.shown)
        percent = not self.log.provenance.amounts
        return chart(
            "lines" if len(self.x) > 1 else "dots",
            "Reward per trial",
            lines,
            percent=percent,
            top=1.25 * top,
            height=340,
            **self._time_axis(),
        )

    def duel(self, arm: int, rival: int) -> Chart:
        gap, steps = self.rate[:, arm] - self.rate[:, rival], range(len(self.x))
        bars = (
            series(
                f"{self.log.arms[leader]} ahead",
                colour(self.shown.index(leader)),
                steps,
                np.where(side * gap > 0, gap, np.nan),
            )
            for side, leader in ((1, arm), (-1, rival))
        )
        return chart(
            "bars",
            "The gap between their rates",
            bars,
            percent=not self.log.provenance.amounts,
            height=220,
            **self._time_axis(),
        )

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

    def traffic(self) -> Chart:
        steps, others = range(len(self.x)), self.trials.sum(axis=1) - self.trials[:, self.shown].sum(axis=1)
        layers = [
            series(self.log.arms[arm], colour(at), steps, self.trials[:, arm])
            for at, arm in enumerate(self.shown)
        ]
        layers += [series("other arms", GREY, steps, others)] * bool(others.any())
        return chart("bars", "Trials", layers, height=220, **self._time_axis())

    def _time_axis(self) -> dict[str, Any]:
        log = self.log
        with_year = log.kind == "dated" and np.ptp(log.starts) > np.timedelta64(300, "D")
        ticks = [
            log.labels[at][:10] if with_year else text.when(log, at, short=True)
            for at in range(0, len(log.labels), self.step)
        ]
        marks = [change.period / self.step - 0.5 for change in self.analysis.verdict.changes]
        return {"ticks": ["whole test"] if log.kind == "timeless" else ticks, "marks": marks}
