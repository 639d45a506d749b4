"""Sum single decisions into periods that are counted in decisions, so that the clock's pace cannot matter.

A view counts by the inverse of its probability. So the arms stay comparable within a period, however the
traffic moved during it, and periods can be merged by adding them.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from adswitch.assessment.counts import Counts
from adswitch.assessment.weighting import plain_counts
from adswitch.stats.amounts import Coins, powers, without_freaks
from adswitch.stats.noise import Floats
from adswitch.stats.verdict import Takeover

type Indices = NDArray[np.integer[Any]]

# The sums that are kept. A weight is 1 / probability, and 0 for a decision that had no rival.
VIEWS, REWARD, SQUARES, WEIGHTS, WEIGHTED_REWARD, SQUARED_WEIGHTS = range(SUMS := 6)
ORDERS, FOURTHS = range(SUMS, SUMS + 2)  # only for amounts
SHORTEST_PERIOD = 64
# A period doubles in length only where this many of that length fit both before and after it.
PERIODS_PER_LENGTH = 20
MOST_POOLS = 32  # Arms are compared within each set that requests allow. Further sets count as one.
MERGE_EVERY = 2048  # decisions
DRAWN = 0.99  # A decision with a lower probability shows that chance had a real part.


@lru_cache(maxsize=64)
def _layout(merges: int) -> Indices:
    total, starts, length = merges * MERGE_EVERY, [], SHORTEST_PERIOD
    low, high = 0, total + MERGE_EVERY
    while low < high:
        inner_low = 2 * length * PERIODS_PER_LENGTH
        inner_high = (total - inner_low) // (2 * length) * 2 * length
        if inner_low >= inner_high:
            inner_low = inner_high = high
        starts += [np.arange(low, inner_low, length), np.arange(inner_high, high, length)]
        low, high, length = inner_low, inner_high, 2 * length
    return np.sort(np.concatenate(starts))


def period_starts(decisions: int) -> Indices:
    """The number of each period's first decision. As the decisions grow, periods merge and never split."""
    starts = _layout(decisions // MERGE_EVERY)
    return starts[: np.searchsorted(starts, decisions)]


@dataclass(frozen=True, eq=False)
class Tally:
    """Decisions are numbered from 0 in the order in which they were made. Each method gives a new tally."""

    sums: Floats  # [sum, group, period, arm]
    first_times: Floats  # of each period's decisions
    last_times: Floats
    certain: Floats  # each arm's decisions with a probability of 1
    drawn: int = 0
    decisions: int = 0

    @classmethod
    def empty(cls, arms: int, amounts: bool = False) -> Self:
        return cls(np.zeros((SUMS + 2 * amounts, 1, 0, arms)), np.zeros(0), np.zeros(0), np.zeros(arms))

    @property
    def amounts(self) -> bool:
        return len(self.sums) > SUMS

    @property
    def observed(self) -> Floats:
        """The periods as a live policy observes them."""
        kinds = [VIEWS, ORDERS, REWARD, SQUARES, FOURTHS] if self.amounts else slice(SQUARES + 1)
        return np.asarray(self.sums[kinds].sum(axis=1))

    @property
    def starts(self) -> Indices:
        return period_starts(self.decisions)

    @property
    def randomised(self) -> bool:
        """False where a rule that takes turns, rather than chance, decided which arms were shown."""
        return len(self.certain) < 2 or self.sums.shape[1] > 1 or np.sort(self.certain)[-2] <= self.drawn

    def with_arms(self, arms: int) -> Self:
        added = (0, arms - len(self.certain))
        return replace(
            self, sums=np.pad(self.sums, [(0, 0)] * 3 + [added]), certain=np.pad(self.certain, added)
        )

    def with_views(self, times: Floats, arms: Indices, groups: Indices, probabilities: Floats) -> Self:
        """Add the decisions that come next."""
        if not len(times):
            return self
        first, stop = self.decisions, self.decisions + len(times)
        old, starts = self.starts, period_starts(stop)
        kept = np.searchsorted(old, starts[starts < first])
        kinds, group_count, _, arm_count = self.sums.shape
        sums = np.zeros((kinds, max(group_count, groups.max() + 1), len(starts), arm_count))
        merged = len(kept) < len(old)
        sums[:, :group_count, : len(kept)] = np.add.reduceat(self.sums, kept, axis=2) if merged else self.sums
        opened = int(np.searchsorted(starts, first, "right")) - 1
        edges = np.maximum(np.append(starts[opened:], stop) - first, 0)
        first_times = np.append(self.first_times[kept], times[starts[len(kept) :] - first])
        ends = np.append(kept[1:], len(old))[:opened] - 1
        last_times = np.append(self.last_times[ends], times[edges[1:] - 1])
        periods = np.repeat(np.arange(opened, len(starts)), edges[1:] - edges[:-1])
        weights = _weights(probabilities)
        _add(sums, groups, periods, arms, {VIEWS: 1.0, WEIGHTS: weights, SQUARED_WEIGHTS: weights**2})
        certain = self.certain + np.bincount(arms[probabilities == 1], minlength=arm_count)
        drawn = self.drawn + int(np.count_nonzero(probabilities < DRAWN))
        return type(self)(sums, first_times, last_times, certain, drawn, stop)

    def with_rewards(
        self,
        numbers: Indices,
        arms: Indices,
        groups: Indices,
        probabilities: Floats,
        rewards: Floats,
        before: Floats | None = None,
    ) -> Self:
        """Add the rewards of the decisions with these `numbers`, in any order, in place of those `before`."""
        sums, periods = self.sums.copy(), np.searchsorted(self.starts, numbers, "right") - 1
        values = {REWARD: rewards, SQUARES: rewards**2}
        if self.amounts:
            added = powers(rewards) - (0 if before is None else powers(before))
            values = dict(zip((ORDERS, REWARD, SQUARES, FOURTHS), added, strict=True))
        _add(
            sums, groups, periods, arms, values | {WEIGHTED_REWARD: values[REWARD] * _weights(probabilities)}
        )
        return replace(self, sums=sums)

    def times_of(self, change: Takeover) -> tuple[float, float, float]:
        """The earliest, likeliest and latest time of a change. It may have come within the period before."""
        first, last = self.first_times, self.last_times
        return (
            float(first[max(change.earliest - 1, 0)]),
            float(first[change.period]),
            float(last[change.latest]),
        )

    def counts(self, randomised: bool, maturity: Floats | None = None, personal: bool = False) -> Counts:
        """Where `randomised`, these are the plain trials that would measure each rate equally well."""
        sums, coins = self.sums, None
        trials, rewards, weighted = sums[VIEWS], sums[REWARD], sums[WEIGHTED_REWARD]
        if self.amounts:
            rewards, squares = without_freaks(sums[[ORDERS, REWARD, SQUARES, FOURTHS]])
            cut = np.abs(rewards - sums[REWARD]) > 1e-6 * rewards
            weighted = np.where(cut, rewards * sums[WEIGHTS] / np.maximum(trials, 1), weighted).clip(0)
            coins = Coins.matching(trials, sums[ORDERS], rewards, squares)
        if randomised:
            due = np.ones(trials.shape[1:]) if maturity is None else maturity
            trials, rewards = plain_counts(
                trials, sums[WEIGHTS], sums[SQUARED_WEIGHTS], weighted, self.starts, due, personal
            )
            rewards = rewards if coins else np.minimum(rewards, trials)
        counts = Counts(trials, rewards, randomised, maturity)
        return counts.as_flips(coins) if coins else counts


def _weights(probabilities: Floats) -> Floats:
    return np.asarray((probabilities < 1) / probabilities)


def _add(sums: Floats, groups: Indices, periods: Indices, arms: Indices, values: dict[int, Any]) -> None:
    cells = np.ravel_multi_index((groups, periods, arms), sums.shape[1:])
    for which, added in values.items():
        np.add.at(sums[which].reshape(-1), cells, added)
