"""A log as the counts that an assessment takes."""

from dataclasses import dataclass, replace

import numpy as np

from adswitch.analysis import users
from adswitch.assessment.counts import Counts
from adswitch.assessment.tally import MOST_POOLS, SQUARES, Indices, Tally
from adswitch.logs.log import Decisions, Log
from adswitch.stats.noise import Floats
from adswitch.stats.verdict import Change, Verdict


@dataclass(frozen=True)
class Evidence:
    """`periods` is what a live policy observes. A `tally` has periods of its own, timed by the log's."""

    counts: Counts
    periods: Floats
    tally: Tally | None = None

    def in_log_periods(self, verdict: Verdict) -> Verdict:
        if not (tally := self.tally):
            return verdict
        changes = []
        for change in verdict.changes:
            earliest, period, latest = map(int, tally.times_of(change))
            changes.append(Change(period, earliest, latest, change.previous, change.best))
        last_best = verdict.last_best and (verdict.last_best[0], int(tally.last_times[verdict.last_best[1]]))
        return replace(verdict, changes=tuple(changes), last_best=last_best)


def evidence(log: Log, trusted: bool) -> Evidence:
    """Single decisions with their probabilities are counted just as an experiment counts them.

    Args:
        trusted: Whether the traffic matches the log's probabilities, if it has any.
    """
    worth = users.worth(log)
    trials, rewards, randomised = log.trials * worth, log.rewards * worth, trusted and log.randomised
    if randomised and (rows := log.decisions):
        order = _order_made(rows)
        arms, pools = rows.arm[order], np.minimum(rows.pool[order], MOST_POOLS + 1)
        chances, values = rows.probability[order], rows.reward[order]
        times = (np.searchsorted(log.starts.astype(np.int64), rows.time, "right") - 1).astype(float)
        tally, paid = (
            Tally.empty(len(log.arms)).with_views(times, arms, pools, chances),
            np.flatnonzero(values),
        )
        tally = tally.with_rewards(paid, arms[paid], pools[paid], chances[paid], values[paid])
        if tally.randomised:
            exact = tally.counts(True)
            counts = Counts(exact.trials * worth, exact.rewards * worth, randomised=True)
            return Evidence(counts, tally.sums[: SQUARES + 1].sum(axis=1) * worth, tally)
    elif randomised and log.weighted is not None and log.provenance.rows == log.trials.sum():
        _, weights, weighted_rewards, squares = log.weighted
        scale = worth * weights / np.maximum(squares, 1)
        counts = Counts((scale * weights)[None], (scale * weighted_rewards)[None], randomised=True)
        return Evidence(counts, np.array([trials, rewards, rewards]))
    # With no times there are no swings to measure, so the log is taken for one plain test.
    counts = Counts(trials[None], rewards[None], randomised=log.kind == "timeless")
    return Evidence(counts, np.array([trials, rewards, rewards]) * counts.worth)


def _order_made(rows: Decisions) -> Indices | slice:
    """Rows of one time are taken in the file's order, unless that was sorted by their arm or their reward."""
    tied, paid = rows.time[1:] == rows.time[:-1], rows.reward > 0
    arm_turns, reward_turns = (np.count_nonzero(tied & (x[1:] != x[:-1])) for x in (rows.arm, paid))
    by_chance = (1 - rows.probability[1:][tied]).sum(), 2 * paid.var() * tied.sum()
    if arm_turns + 5 > by_chance[0] / 2 and reward_turns + 5 > by_chance[1] / 4:
        return slice(None)
    return np.lexsort((np.random.default_rng(0).random(len(paid)), rows.time))
