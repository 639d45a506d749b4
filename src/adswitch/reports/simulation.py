"""The HTML report of a simulation."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np

from adswitch.pages.charts import GREY, MOST_MARKS, PALETTE, Chart, chart, colour, series
from adswitch.reports import simulation_text as text
from adswitch.reports.page import write_page
from adswitch.simulation.results import Results, standard_error
from adswitch.simulation.scenario import Scenario

MOST_CORNERS = 1000
MOST_RUNS_DRAWN = 30


def write_report(results: Results, path: str | PathLike[str], notes: Sequence[str] = ()) -> None:
    """Write one self-contained HTML file."""
    reporting = [label for label in results if any(map(len, results[label].changes))]
    plots = {"means": _means(results.scenario), "regret": _regret(results)}
    if reporting:
        plots["changes"] = _changes(results, reporting)
    write_page(
        path,
        "simulation.html",
        title=results.scenario.name,
        setting=text.setting(results),
        answer=text.answer(results),
        notes=notes,
        header=text.HEADER,
        rows=text.rows(results),
        plots=plots,
        shares=[_shares(results, label) for label in results],
        runs_drawn=min(results.runs, MOST_RUNS_DRAWN),
    )


def _shown_arms(scenario: Scenario) -> list[int]:
    """As many as there are colours, preferring those that lead for longest."""
    starts, leaders = scenario.reigns
    reign = np.bincount(leaders, np.diff(starts, append=scenario.horizon), len(scenario.arms))
    return sorted(np.lexsort((-scenario.means.mean(axis=0), -reign))[: len(PALETTE)].tolist())


def _time_axis(scenario: Scenario) -> dict[str, Any]:
    changes = scenario.best_arm_changes
    return {"x_title": "round", "marks": changes if len(changes) <= MOST_MARKS else ()}


def _means(scenario: Scenario) -> Chart:
    starts = scenario.starts[:: len(scenario.starts) // MOST_CORNERS + 1]
    rounds = np.unique(np.concatenate([starts, starts[1:] - 1, [scenario.horizon - 1]]))
    means = scenario.means_at(rounds)
    lines = (
        series(scenario.arms[arm], colour(at), rounds, means[:, arm])
        for at, arm in enumerate(_shown_arms(scenario))
    )
    title = "Mean reward" + ", over all kinds of visitors" * bool(scenario.visitors)
    return chart("lines", title, lines, percent=scenario.rewards == "bernoulli", **_time_axis(scenario))


def _regret(results: Results) -> Chart:
    lines, finals = [], [result.regret.mean() for result in results.values()]
    for at, (label, result) in enumerate(results.items()):
        mean, reach = (
            result.curves.mean(axis=0),
            text.errors_in_interval(results.runs) * standard_error(result.curves),
        )
        band = [np.maximum(mean - reach, mean / 10), mean + reach] if results.runs > 1 else []
        lines.append(series(label, colour(at), result.rounds, mean, band))
    log = bool(max(finals) > 20 * min(finals) > 0)
    return chart(
        "lines",
        "Regret so far" + ", on a logarithmic scale" * log,
        lines,
        log=log,
        **_time_axis(results.scenario),
    )


def _shares(results: Results, label: str) -> Chart:
    scenario, result = results.scenario, results[label]
    shown, rounds, shares = (
        _shown_arms(scenario),
        np.append(0, result.rounds),
        np.vstack([result.share, result.share[-1]]),
    )
    layers = [series(scenario.arms[arm], colour(at), rounds, shares[:, arm]) for at, arm in enumerate(shown)]
    if len(shown) < len(scenario.arms):
        layers.append(series("other arms", GREY, rounds, 1 - shares[:, shown].sum(axis=1)))
    return chart("stack", label, layers, percent=True, top=1, height=170, **_time_axis(scenario))


def _changes(results: Results, reporting: Sequence[str]) -> Chart:
    dots = []
    for row, label in enumerate(reporting):
        runs = [rounds[:: len(rounds) // 200 + 1] for rounds in results[label].changes[:MOST_RUNS_DRAWN]]
        heights = (len(reporting) - row - 0.7 * np.arange(len(runs)) / len(runs)).repeat(list(map(len, runs)))
        dots.append(series(label, colour(list(results).index(label)), np.concatenate(runs), heights))
    return chart(
        "dots",
        "Reported changes",
        dots,
        plain=True,
        height=100 + 60 * len(dots),
        **_time_axis(results.scenario),
    )
