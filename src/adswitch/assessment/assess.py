"""The one function from counts to answers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from adswitch.assessment.counts import Counts
from adswitch.assessment.lift import Lift, lift
from adswitch.assessment.standings import standings
from adswitch.stats.noise import Mask
from adswitch.stats.rates import Rate
from adswitch.stats.verdict import Verdict, judge

ERROR_RATE = 0.05
MOST_PAIRED_ARMS = 12


@dataclass(frozen=True)
class Assessment:
    """Arms and periods are indices. The verdict holds what is confirmed, and the rest is how things look."""

    verdict: Verdict
    leader: int | None
    chances: list[float]
    estimates: list[Rate]
    lift: Lift | None


def assess(
    counts: Counts,
    error_rate: float = ERROR_RATE,
    *,
    settled: int | None = None,
    running: Mask | None = None,
    holdouts: Iterable[Sequence[float]] = (),
) -> Assessment:
    """Say which arm leads, whether it is confirmed, when the best arm changed, and what each arm earns.

    Args:
        counts: All the evidence so far.
        error_rate: The largest chance of ever confirming something false.
        settled: How many of the periods are final, if not all. Only those can confirm anything.
        running: Which arms are on offer, if that is known.
        holdouts: The groups that `lift` takes.
    """
    trials, rewards = (x[:, :settled] for x in (counts.trials, counts.rewards))
    verdict = judge(
        trials, rewards, error_rate, randomised=counts.randomised, running=running, flips=counts.flips
    )
    if running is None:
        running = np.ones(counts.trials.shape[2], dtype=bool)
        running[[*verdict.idle, *verdict.thin]] = False
    now = standings(counts, running if running.any() else ~running)
    if verdict.best != now.leader:  # Taking a claim back cannot raise the error rate.
        verdict = replace(verdict, best=None)
    estimates = list(map(counts.coins.in_money, now.estimates)) if counts.coins else now.estimates
    return Assessment(verdict, now.leader, now.chances, estimates, lift(holdouts, error_rate))


def beaten_by(leader: int | None, counts: Counts, error_rate: float = ERROR_RATE) -> list[int]:
    """The arms that `leader` is confirmed ahead of, with the error rate shared among all pairs."""
    arms = counts.trials.shape[2]
    if leader is None or not 1 < arms <= MOST_PAIRED_ARMS:
        return []

    def winner(pair: list[int]) -> int | None:
        trials, rewards, pairs = counts.trials[..., pair], counts.rewards[..., pair], math.comb(arms, 2)
        return judge(
            trials, rewards, error_rate / pairs, randomised=counts.randomised, flips=counts.flips
        ).best

    return [arm for arm in range(arms) if arm != leader and winner([leader, arm]) == 0]
