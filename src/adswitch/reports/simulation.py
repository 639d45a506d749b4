"""The HTML report of a simulation."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from adswitch.reports import simulation_text as text
from adswitch.reports.page import PALETTE, write_page
from adswitch.reports.plots import GREY, colour, image_source, legend, new_plot, styled
from adswitch.simulation.results import Results, standard_error
from adswitch.simulation.scenario import Scenario

MOST_MARKED_CHANGES = 60
MOST_CORNERS = 1000
MOST_RUNS_DRAWN = 30


def write_report(results: Results, path: str | PathLike[str], notes: Sequence[str] = ()) -> None:
    """Write one self-contained HTML file."""
    reporting = [label for label in results if any(map(len, results[label].changes))]
    with styled():
        figures = {
            "means": means_plot(results.scenario),
            "regret": regret_plot(results),
            "shares": share_plot(results),
        }
        if reporting:
            figures["changes"] = changes_plot(results, reporting)
        plots = {name: image_source(figure) for name, figure in figures.items()}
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
        runs_drawn=min(results.runs, MOST_RUNS_DRAWN),
    )


def _shown_arms(scenario: Scenario) -> list[int]:
    """As many as there are colours, preferring those that lead for longest."""
    starts, leaders = scenario.reigns
    reign = np.bincount(leaders, np.diff(starts, append=scenario.horizon), len(scenario.arms))
    return sorted(np.lexsort((-scenario.means.mean(axis=0), -reign))[: len(PALETTE)].tolist())


def _time_axis(axes: Axes, scenario: Scenario) -> None:
    axes.set_xlim(0, scenario.horizon)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(axis="x", visible=False)
    if len(scenario.best_arm_changes) <= MOST_MARKED_CHANGES:
        for change in scenario.best_arm_changes:
            axes.axvline(change, color="#333", linewidth=0.7, linestyle=(0, (2, 3)), zorder=3)


def means_plot(scenario: Scenario) -> Figure:
    figure, axes = new_plot(2.8)
    starts = scenario.starts[:: len(scenario.starts) // MOST_CORNERS + 1]
    rounds = np.unique(np.concatenate([starts, starts[1:] - 1, [scenario.horizon - 1]]))
    means, shown = scenario.means_at(rounds), _shown_arms(scenario)
    lines = [axes.plot(rounds, means[:, arm], color=colour(index))[0] for index, arm in enumerate(shown)]
    axes.set(xlabel="round", ylabel="mean reward", ylim=(0, 1.1 * means.max() or 1))
    if scenario.rewards == "bernoulli":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    _time_axis(axes, scenario)
    legend(figure, lines, [scenario.arms[arm] for arm in shown])
    return figure


def regret_plot(results: Results) -> Figure:
    figure, axes = new_plot(3.8)
    lines = []
    for index, result in enumerate(results.values()):
        mean = result.curves.mean(axis=0)
        band = text.errors_in_interval(results.runs) * standard_error(result.curves)
        lines += axes.plot(result.rounds, mean, color=colour(index))
        axes.fill_between(
            result.rounds, np.maximum(mean - band, 0), mean + band, color=colour(index), alpha=0.2, lw=0
        )
    finals = [result.regret.mean() for result in results.values()]
    axes.set(xlabel="round", ylabel="regret", ylim=(0, 1.15 * max(*finals, 1)))
    if max(finals) > 20 * min(finals) > 0:
        axes.set(yscale="log", ylabel="regret (log scale)", ylim=(min(finals) / 20, 1.5 * max(finals)))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    _time_axis(axes, results.scenario)
    legend(figure, lines, list(results))
    return figure


def share_plot(results: Results) -> Figure:
    scenario = results.scenario
    figure = Figure(figsize=(9, 0.8 + 1.2 * len(results)), layout="constrained")
    panels = figure.subplots(len(results), sharex=True, squeeze=False)[:, 0]
    shown = _shown_arms(scenario)
    names = [scenario.arms[arm] for arm in shown] + ["other arms"] * (len(shown) < len(scenario.arms))
    for axes, (label, result) in zip(panels, results.items(), strict=True):
        shares = np.vstack([result.share[:1, shown], result.share[:, shown]]).T
        layers = [*shares, 1 - shares.sum(axis=0)][: len(names)]
        colours = [*PALETTE[: len(shown)], GREY]
        areas = axes.stackplot(
            np.append(0, result.rounds), layers, colors=colours, step="pre", alpha=0.85, lw=0
        )
        axes.set(title=label, ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        _time_axis(axes, scenario)
    panels[-1].set_xlabel("round")
    legend(figure, areas, names)
    return figure


def changes_plot(results: Results, reporting: Sequence[str]) -> Figure:
    figure, axes = new_plot(0.8 + 0.8 * len(reporting))
    for row, label in enumerate(reporting):
        runs = [rounds[:: len(rounds) // 200 + 1] for rounds in results[label].changes[:MOST_RUNS_DRAWN]]
        heights = row + 0.7 * ((np.arange(len(runs)) + 0.5) / len(runs) - 0.5)
        axes.plot(
            np.concatenate(runs),
            heights.repeat([len(rounds) for rounds in runs]),
            ".",
            markersize=4,
            color=colour(list(results).index(label)),
        )
    axes.set_yticks(range(len(reporting)), reporting)
    axes.set(xlabel="round", ylim=(len(reporting) - 0.5, -0.5))
    _time_axis(axes, results.scenario)
    return figure
