"""A simulation's figures in words, for the terminal and the report alike."""

import math

from adswitch.simulation.results import Results, standard_error

HEADER = ("Policy", "Regret", "Realised regret", "Reward", "Changes noticed", "Delay", "False alarms")


def ranked(results: Results) -> list[str]:
    return sorted(results, key=lambda label: results[label].regret.mean())


def errors_in_interval(runs: int) -> float:
    """Standard errors in half a 95% interval: Student's t, within 3%, without the cost of importing SciPy."""
    freedom = runs - 1
    return 1.96 + 2.37 / freedom + 2.82 / freedom**2 + 5.56 / freedom**4 if freedom else math.nan


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}"


def _estimate(summary: dict[str, float | None], name: str) -> str:
    mean, error = summary[name], summary[f"{name}_error"]
    if mean is None:
        return "–"
    return _figure(mean) + ("" if error is None else f" ± {_figure(error)}")


def rows(results: Results) -> list[tuple[str, ...]]:
    """One row per policy, lowest regret first."""
    true_changes = len(results.scenario.best_arm_changes)
    table = []
    for label in ranked(results):
        summary = results[label].summary()
        detection = (
            f"{summary['detected']:.1f} of {true_changes}",
            _estimate(summary, "detection_delay"),
            f"{summary['false_alarms']:.2f}",
        )
        estimates = (_estimate(summary, name) for name in ("regret", "realised_regret"))
        reward = f"{summary['reward']:,.0f}"
        table.append((label, *estimates, reward, *(detection if summary["reports"] else "–––")))
    return table


def setting(results: Results) -> str:
    scenario = results.scenario
    parts = [
        f"{len(scenario.arms):,} arms",
        f"{scenario.horizon:,} rounds",
        f"{results.runs:,} run{'s' * (results.runs > 1)}",
        f"seed {results.seed}",
    ]
    if results.delay:
        parts.append(f"rewards {results.delay:,} rounds late")
    if results.batch > 1:
        parts.append(f"rewards in batches of {results.batch:,}")
    return ", ".join(parts)


def answer(results: Results) -> str:
    """Which policy did best, and whether the runs suffice to say so."""
    first, *others = ranked(results)
    regret = results[first].regret
    if not results[ranked(results)[-1]].regret.any():
        return "Every choice was of a best arm, so no policy had any regret."
    loss = f"{_figure(regret.mean())} less than an oracle that always plays the best arm"
    if not others:
        return f"{first} earned {loss}."
    lead = results[others[0]].regret - regret
    sentence = f"{first} did best: it earned {loss}, and {_figure(lead.mean())} more than {others[0]}."
    if not lead.mean() > errors_in_interval(results.runs) * standard_error(lead):
        sentence += " That lead is within the noise of these runs."
    return sentence
