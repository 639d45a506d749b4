"""A scenario with the rates and the traffic of a log."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from adswitch.logs.log import Log, pick_arms
from adswitch.simulation.scenario import Scenario


def scenario_from_log(log: Log, arms: str | Sequence[object] | None = None) -> Scenario:
    """Each period's rates become a segment with as many rounds as the chosen `arms` had trials in it.

    An arm without traffic in a period keeps its last rate; before its first traffic it has its first rate.
    An arm that never had traffic is left out, unless it is asked for by name.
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
    shown = trials > 0
    last_shown = np.maximum.accumulate(np.where(shown, np.arange(len(shown))[:, None], shown.argmax(axis=0)))
    means = np.take_along_axis(rewards / np.maximum(trials, 1), last_shown, axis=0)
    rounds = trials.sum(axis=1)
    name = ", ".join(Path(source).name for source in log.provenance.sources[:3])
    kind: dict[str, Any] = {}
    if log.powers is not None:
        kind["rewards"] = "amount"
        orders, total, squares, _ = log.powers.sum(axis=1)[:, columns]
        if "trials" not in log.provenance.columns and orders.all():  # Only single orders show their spread.
            spread = np.log(np.average(orders * squares / total**2, weights=orders)).clip(0, 9) ** 0.5
            kind |= {"buyers": orders / trials.sum(axis=0), "order_spread": float(spread)}
    means = means if kind else np.minimum(means, 1)
    return Scenario(means, rounds.cumsum() - rounds, int(rounds.sum()), arms=names, name=name, **kind)
