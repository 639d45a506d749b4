"""The next period's traffic split."""

import numpy as np
from numpy.typing import NDArray

from adswitch.stats.contrast import contrast
from adswitch.stats.noise import Floats
from adswitch.stats.verdict import Verdict

# The noise between periods is measured between the busiest arm and this many of the next.
NOISE_RIVALS = 5
# A split holds for a whole period, and arms that get nothing cannot be compared. This is spread evenly.
EVEN = 0.02
# The least part of an even share for an idle arm.
RETRY = 0.2
# A tie fades out where the lead reaches this many standard errors, or a standard error this part of the rate.
TIE_LEAD = 2.0
TIE_ERROR = 0.05


def next_split(trials: NDArray[np.int64], rewards: Floats, verdict: Verdict) -> list[float]:
    """The chances with which tracker would choose, had it seen the totals [period, arm] one period at a time.

    An idle arm is uncertain again, however it once did: it gets enough traffic to show, and no more.
    """
    from adswitch.policies.registry import make

    arms, idle = trials.shape[1], verdict.idle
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
    if verdict.best is None and len(idle) < arms:
        active = np.setdiff1d(np.arange(arms), idle)
        since = verdict.last_best[1] if verdict.last_best else 0
        split[active] = _share_ties(split[active], trials[:, active].astype(float), rewards[:, active], since)
    return list(((1 - EVEN) * split + EVEN / arms).tolist())


def _share_ties(split: Floats, trials: Floats, rewards: Floats, since: int) -> Floats:
    """Raise the arms that are measured to be level with the leader towards its share.

    Tracker gives such an arm next to nothing, since nothing is gained by it. But little is lost either,
    and a split that is published should not throw all traffic from one equal arm to the other overnight.
    """
    leader, shared = int(split.argmax()), split.copy()
    for rival in np.flatnonzero(split < split[leader]).tolist():
        pair = [leader, rival]
        shared[rival] = max(split[rival], split[leader] * _tie(trials[:, pair], rewards[:, pair], since))
    return np.asarray(shared * split.sum() / shared.sum())


def _tie(trials: Floats, rewards: Floats, since: int) -> float:
    """From 1, if two arms are well measured and the first shows no lead from period `since` on, to 0."""
    worth, rates = coin_flips_worth(trials, rewards)[since:], (rewards / np.maximum(trials, 1))[since:]
    pairs = worth.prod(axis=1) / np.maximum(worth.sum(axis=1), 1)
    rate = (worth * rates).sum(axis=1) / np.maximum(worth.sum(axis=1), 1)
    # The arms are compared within each period, and that is summed over the last 2, 8, 32, … periods.
    spans = np.minimum(2 * 4 ** np.arange(12), len(worth)) - 1
    lead, variance, level = (
        (pairs * part)[::-1].cumsum()[spans] for part in (rates[:, 0] - rates[:, 1], rate * (1 - rate), rate)
    )
    error = np.sqrt(variance + 1)
    unclear = 1 / (1 + (max((lead / error).max(), 0) / TIE_LEAD) ** 8)
    precise = 1 - 1 / (1 + (TIE_ERROR * level[-1] / error[-1]) ** 4)
    return float(unclear * precise)


def coin_flips_worth(trials: Floats, rewards: Floats) -> Floats:
    """How many independent trials would measure each rate as well, given the noise between periods.

    Without this, a million impressions would make each day's swing look like a change.
    """
    busiest, *rivals = np.argsort(-trials.sum(axis=0))[: 1 + NOISE_RIVALS]
    pairs = (contrast(trials[:, [busiest, rival]], rewards[:, [busiest, rival]]) for rival in rivals)
    noise = min((pair.noise for pair in pairs if pair), default=0.0)
    rate = rewards.sum(axis=1, keepdims=True) / np.maximum(trials.sum(axis=1, keepdims=True), 1)
    return np.asarray(np.ceil(trials / (1 + trials * rate * (1 - rate) * noise**2 / 2)))
