"""A scenario with the rates and the traffic of a log."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from adswitch.analysis.analyze import analyze
from adswitch.logs.log import Log, pick_arms
from adswitch.simulation.scenario import Scenario


def scenario_from_log(log: Log, arms: str | Sequence[object] | None = None) -> Scenario:
    """Turn each period's rates into a stretch with as many rounds as the arms had trials in it.

    An arm without traffic in a period keeps its last rate, and before its first traffic it has its first
    rate.

    Args:
        log: What `read_log` returned.
        arms: The arms to keep. By default, all that ever had traffic.
    """
    total = dict(zip(log.arms, log.trials.sum(axis=0), strict=True))
    names = [name for name in log.arms if total[name]] if arms is None else pick_arms(arms, log.arms)
    for name in names:
        if not total[name]:
            raise ValueError(f"the arm {name!r} has no trials in the log, so it has no rate")
    if len(names) < 2:
        raise ValueError(f"a scenario needs at least two arms with traffic, not {len(names)}")
    columns = [log.arms.index(name) for name in names]
    busy = log.trials[:, columns].any(axis=1)
    trials, rewards = log.trials[busy][:, columns], log.rewards[busy][:, columns]
    means = _rates(trials, rewards)
    rounds = trials.sum(axis=1)
    name = ", ".join(Path(source).name for source in log.provenance.sources[:3])
    kind: dict[str, Any] = {}
    if log.powers is not None:
        kind["rewards"] = "amount"
        orders, total, squares, _ = log.powers.sum(axis=1)[:, columns]
        if "trials" not in log.provenance.columns and orders.all():  # Only single orders show their spread.
            spread = np.log(np.average(orders * squares / total**2, weights=orders)).clip(0, 9) ** 0.5
            kind |= {"buyers": orders / trials.sum(axis=0), "order_spread": float(spread)}
    top, starts = np.inf if kind else 1, rounds.cumsum() - rounds
    if visitors := _visitors(log, busy, columns, top):
        return Scenario(None, starts, int(rounds.sum()), arms=names, name=name, visitors=visitors, **kind)
    return Scenario(np.minimum(means, top), starts, int(rounds.sum()), arms=names, name=name, **kind)


def _rates(trials: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    shown = trials > 0
    last_shown = np.maximum.accumulate(np.where(shown, np.arange(len(shown))[:, None], shown.argmax(axis=0)))
    return np.take_along_axis(rewards / np.maximum(trials, 1), last_shown, axis=0)


def _visitors(log: Log, busy: Any, columns: list[int], top: float) -> list[dict[str, Any]]:
    """A kind for each segment that the log shows."""
    kinds, numbers = [], {each.name: each.cells for each in log.visits.context} if log.visits else {}
    for segment in analyze(log).segments if log.visits else ():
        trials, rewards = (
            x[busy][:, columns] for x in (segment.analysis.log.trials, segment.analysis.log.rewards)
        )
        context = dict(segment.where)
        for name, ends in context.items():
            if isinstance(ends, dict):
                whole = {"low": float(np.nanmin(numbers[name])), "high": float(np.nanmax(numbers[name]))}
                context[name] = whole | {end: value for end, value in ends.items() if value is not None}
        shares = (trials.sum(axis=1) + 1e-9).tolist()
        kinds.append({"context": context, "share": shares, "means": np.minimum(_rates(trials, rewards), top)})
    return kinds
