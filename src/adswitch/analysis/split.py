"""The next period's traffic split."""

import numpy as np

from adswitch.analysis.evidence import Evidence
from adswitch.assessment.split import Confirmation
from adswitch.policies.tracker import Tracker

RETRY = 0.2  # The least part of an even share for an arm that is not judged.


def next_split(found: Evidence, unjudged: list[int], traffic: float, error_rate: float) -> list[float]:
    """An experiment's split, were it to hold for this much `traffic`.

    An arm with no traffic lately, or next to none, is uncertain however it once did. It gets enough to show
    what it can do, and no more.
    """
    trials, arms = found.counts.trials.sum(axis=(0, 2)), found.periods.shape[2]
    last = np.flatnonzero(trials)[-1] if not found.tally else None
    span = traffic if last is None else traffic * found.periods[0, last].sum() / trials[last]
    tracker = Tracker(arms, seed=0, rewards="amount" if len(found.periods) > 3 else "click")
    tracker.observe(found.periods, span if found.tally else span * found.counts.flips)
    split = np.clip(list(tracker.probabilities().values()), RETRY / arms, 1 / arms)
    running = [arm for arm in range(arms) if arm not in unjudged] or list(range(arms))
    chances = np.array(list(tracker.probabilities(among=running if unjudged else None).values()))
    split[running] = 0
    confirmation = Confirmation(found.counts, np.zeros(arms), span, error_rate)
    split[running] = (1 - split.sum()) * confirmation.split(running, chances)
    return list(split.tolist())
