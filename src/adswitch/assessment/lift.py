"""How much more the policy earns than the holdout, with an interval that holds however often one looks."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from adswitch.stats.amounts import ORDERS, POWERS, Coins, without_freaks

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

    For amounts, the policy's and then the holdout's sums of `stats.amounts` follow.
    Rates are compared within each group, since a pooled comparison would be confounded. The interval is
    Robbins's normal mixture on the ratio's logarithm. For rewards in [0, 1] it takes the variance of clicks,
    which is the largest that they can have.
    """
    if not (both := [group for group in groups if group[0] and group[2]]):
        return None
    table, coins = np.array(both, float), Coins()
    trials, reward = table[:, 0:4:2], table[:, 1:4:2]
    if table.shape[1] > 4:
        sums = table[:, 4:].reshape(-1, 2, POWERS).transpose(2, 0, 1)
        reward, squares = without_freaks(sums)
        coins = Coins.matching(trials, sums[ORDERS], reward, squares)
        trials, reward = trials * coins.flips, reward / coins.size
    if reward.sum(axis=0).min() < LEAST_REWARD:
        return None
    weights = trials.sum(axis=1) / trials.sum()
    rates = weights @ (reward / trials)
    smoothed = (reward + 0.5) / (trials + 1)
    variance = float((weights**2 @ (smoothed * (1 - smoothed) / trials) / rates**2).sum())
    rates *= coins.size * coins.flips
    errors_squared = (1 + variance / TYPICAL_LIFT**2) * math.log(
        (1 + TYPICAL_LIFT**2 / variance) / error_rate**2
    )
    ratio, reach = float(rates[0] / rates[1]), math.exp(math.sqrt(errors_squared * variance))
    return Lift(ratio - 1, ratio / reach - 1, ratio * reach - 1, float(rates[0]), float(rates[1]))
