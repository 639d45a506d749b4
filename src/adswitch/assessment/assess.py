"""The one function from counts to answers."""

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
    verdict = judge(trials, rewards, error_rate, randomised=counts.randomised, running=running)
    if running is None:
        running = np.ones(counts.trials.shape[2], dtype=bool)
        running[[*verdict.idle, *verdict.thin]] = False
    now = standings(counts, running if running.any() else ~running)
    if verdict.best != now.leader:  # Taking a claim back cannot raise the error rate.
        verdict = replace(verdict, best=None)
    return Assessment(verdict, now.leader, now.chances, now.estimates, lift(holdouts, error_rate))
