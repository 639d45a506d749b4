"""A log as the counts that an assessment takes."""

import math
from dataclasses import dataclass, replace

import numpy as np

from adswitch.analysis import users
from adswitch.assessment.counts import Counts
from adswitch.assessment.tally import MOST_POOLS, Indices, Tally
from adswitch.assessment.weighting import by_period
from adswitch.logs.log import Decisions, Log
from adswitch.stats.amounts import ORDERS, Coins, without_freaks
from adswitch.stats.noise import Floats
from adswitch.stats.verdict import Takeover, Verdict

FEWEST_PERIODS = 4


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
            changes.append(Takeover(period, earliest, latest, change.previous, change.best))
        last_best = verdict.last_best and (verdict.last_best[0], int(tally.last_times[verdict.last_best[1]]))
        return replace(verdict, changes=tuple(changes), last_best=last_best)


def evidence(log: Log, trusted: bool) -> Evidence:
    """Single decisions with their probabilities are counted just as an experiment counts them.

    Args:
        trusted: Whether the traffic matches the log's probabilities, if it has any.
    """
    worth, randomised, amounts = users.worth(log), trusted and log.randomised, log.provenance.amounts
    if randomised and (rows := log.decisions):
        order = _order_made(rows)
        arms, pools = rows.arm[order], np.minimum(rows.pool[order], MOST_POOLS + 1)
        chances, values = rows.probability[order], rows.reward[order]
        times = (np.searchsorted(log.starts.astype(np.int64), rows.time, "right") - 1).astype(float)
        tally, paid = Tally.empty(len(log.arms), amounts), np.flatnonzero(values)
        tally = tally.with_views(times, arms, pools, chances)
        tally = tally.with_rewards(paid, arms[paid], pools[paid], chances[paid], values[paid])
        if tally.randomised:
            return Evidence(_discounted(tally.counts(True), worth), tally.observed * worth, tally)
    trials, (rewards, coins) = log.trials.astype(float), as_coins(log)
    # With no times there are no swings to measure, so the log is taken for one plain test.
    counts = Counts(trials[None], rewards[None], randomised=log.kind == "timeless")
    if randomised and not log.decisions and log.weighted is not None and log.provenance.rows == trials.sum():
        _, weights, weighted_rewards, squares = log.weighted
        kept = rewards / (log.rewards + 1e-300)
        counts = Counts(*by_period(weights[None], squares[None], kept * weighted_rewards), randomised=True)
    counts = _discounted(counts.as_flips(coins) if amounts else counts, worth)
    wins = np.minimum(rewards / coins.size, trials * coins.flips)
    return Evidence(counts, np.array([trials * coins.flips, wins, wins]) * worth * counts.worth)


def _discounted(counts: Counts, worth: Floats) -> Counts:
    return replace(counts, trials=counts.trials * worth, rewards=counts.rewards * worth)


def as_coins(log: Log) -> tuple[Floats, Coins]:
    """The rewards [period, arm] without freak orders, and the coin flips that they scatter like."""
    if log.powers is None:
        return log.rewards, Coins()
    trials, (rewards, squares) = log.trials.astype(float), without_freaks(log.powers)
    coins = Coins.matching(trials, log.powers[ORDERS], rewards, squares)
    if "trials" in log.provenance.columns and (size := _scatter_of_totals(trials, rewards)) < coins.size:
        coins = Coins.of_size(size, trials, rewards)
    return rewards, coins


def _scatter_of_totals(trials: Floats, rewards: Floats) -> float:
    """A row of totals scatters less than one order of its size. The gap between two arms shows how much."""
    pair = np.argsort(-trials.sum(axis=0))[:2]
    met = trials[:, pair].all(axis=1) & rewards[:, pair].any(axis=1)
    if len(pair) < 2 or met.sum() < FEWEST_PERIODS:
        return math.inf
    trials, rewards = trials[met][:, pair], rewards[met][:, pair]
    rate = rewards.sum(axis=1) / trials.sum(axis=1)
    gaps, variances = np.diff(rewards / trials)[:, 0] / rate, (1 / trials).sum(axis=1) / rate
    steps = np.sort(np.diff(gaps) ** 2 / (variances[1:] + variances[:-1]))
    steps[-1] = steps[-2]  # The largest may be a true change.
    return float(max(steps.mean() * (1 + FEWEST_PERIODS / len(steps)), 1e-4 * rate.mean()))


def _order_made(rows: Decisions) -> Indices | slice:
    """Rows of one time are taken in the file's order, unless that was sorted by their arm or their reward."""
    tied, paid = rows.time[1:] == rows.time[:-1], rows.reward > 0
    arm_turns, reward_turns = (np.count_nonzero(tied & (x[1:] != x[:-1])) for x in (rows.arm, paid))
    by_chance = (1 - rows.probability[1:][tied]).sum(), 2 * paid.var() * tied.sum()
    if arm_turns + 5 > by_chance[0] / 2 and reward_turns + 5 > by_chance[1] / 4:
        return slice(None)
    return np.lexsort((np.random.default_rng(0).random(len(paid)), rows.time))
