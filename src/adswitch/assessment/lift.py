"""How much more the policy earns than the holdout, with an interval that holds however often one looks."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

LEAST_REWARD = 5  # on each side; with less, the normal approximation fails
# The interval is at its tightest, for its confidence, where the standard error is about a third of this.
TYPICAL_LIFT = 0.2


class Lift(NamedTuple):
    """The policy's reward rate over the holdout's, less 1, with its interval."""

    estimate: float
    low: float
    high: float
    policy_rate: float
    holdout_rate: float


def lift(groups: Iterable[Sequence[float]], error_rate: float = 0.05) -> Lift | None:
    """Each group holds the policy's trials and reward, then the holdout's, under one holdout share.

    Rates are compared within each group, since a pooled comparison would be confounded. The interval is
    Robbins's normal mixture on the ratio's logarithm. It takes the variance of clicks, the largest that
    rewards in [0, 1] can have.
    """
    table = np.array([group for group in groups if group[0] and group[2]]).reshape(-1, 2, 2)
    trials, reward = table[:, :, 0], table[:, :, 1]
    if reward.sum(axis=0).min() < LEAST_REWARD:
        return None
    weights = trials.sum(axis=1) / trials.sum()
    rates = weights @ (reward / trials)
    smoothed = (reward + 0.5) / (trials + 1)
    variance = float((weights**2 @ (smoothed * (1 - smoothed) / trials) / rates**2).sum())
    errors_squared = (1 + variance / TYPICAL_LIFT**2) * math.log(
        (1 + TYPICAL_LIFT**2 / variance) / error_rate**2
    )
    ratio, reach = float(rates[0] / rates[1]), math.exp(math.sqrt(errors_squared * variance))
    return Lift(ratio - 1, ratio / reach - 1, ratio * reach - 1, float(rates[0]), float(rates[1]))
