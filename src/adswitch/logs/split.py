"""The next period's traffic split."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from adswitch.stats.contrast import contrast
from adswitch.stats.noise import Floats

# The noise between periods is measured between the busiest arm and this many of the next.
NOISE_RIVALS = 5
# A split holds for a whole period, and arms that get nothing cannot be compared. This is spread evenly.
EVEN = 0.02
# The least part of an even share for an idle arm.
RETRY = 0.2


def next_split(trials: NDArray[np.int64], rewards: Floats, idle: Sequence[int]) -> list[float]:
    """The chances with which tracker would choose, had it seen the totals [period, arm] one period at a time.

    An `idle` arm is uncertain again, however it once did: it gets enough traffic to show, and no more.
    """
    from adswitch.policies.registry import make

    arms = trials.shape[1]
    tracker = make("tracker", arms, seed=0)
    worth = coin_flips_worth(trials.astype(float), rewards)
    earned = np.minimum(rewards * (worth / np.maximum(trials, 1)), worth)
    for period in np.flatnonzero(trials.any(axis=1)):
        totals = zip(worth[period].tolist(), earned[period].tolist(), strict=True)
        tracker.update_period({arm: pair for arm, pair in enumerate(totals) if pair[0]})
    split = np.array(list(tracker.probabilities().values()))
    if 0 < len(idle) < arms:
        split[list(idle)] = retried = split[list(idle)].clip(RETRY / arms, 1 / arms)
        running = tracker.probabilities(among=set(range(arms)) - set(idle))
        split[list(running)] = (1 - retried.sum()) * np.array(list(running.values()))
    return list(((1 - EVEN) * split + EVEN / arms).tolist())


def coin_flips_worth(trials: Floats, rewards: Floats) -> Floats:
    """How many independent trials would measure each rate as well, given the noise between periods.

    Without this, a million impressions would make each day's swing look like a change.
    """
    busiest, *rivals = np.argsort(-trials.sum(axis=0))[: 1 + NOISE_RIVALS]
    pairs = (contrast(trials[:, [busiest, rival]], rewards[:, [busiest, rival]]) for rival in rivals)
    noise = min((pair.noise for pair in pairs if pair), default=0.0)
    rate = rewards.sum(axis=1, keepdims=True) / np.maximum(trials.sum(axis=1, keepdims=True), 1)
    return np.asarray(np.ceil(trials / (1 + trials * rate * (1 - rate) * noise**2 / 2)))
