"""With amounts, tracker follows how often each arm sells, as for clicks. This is what an order is worth.

Each arm's mean order is drawn toward that of all arms, since a few orders say little about it.
"""

import math

import numpy as np

from adswitch.compiled import FloatCube, Floats, FloatTable, State, kernel, outlined
from adswitch.policies.tracker.hypotheses import log_rising
from adswitch.policies.tracker.model import Model
from adswitch.stats import amounts
from adswitch.stats.amounts import FOURTHS, ORDERS, POWERS, RECORDS, SQUARES, TOTAL
from adswitch.stats.elementary import exp, log

SPANS = 12  # of an arm's past orders, which grow longer with age. Its mean order may change between two.
# The priors on a mean order, as shapes of Gamma distributions: within about a fifth of the others, or not.
ALIKE, UNLIKE = 25.0, 2.0
UNLIKE_ODDS = 0.1
CHANGE_ODDS = 0.01  # for each span
SKEW_CAUTION = 1.5  # A few orders mostly fall short of their mean, so its variance is raised by this factor.
LEAST_NOISE = 0.01
GUESSED_RATE = 0.01

# Marked here, so that reading a log does not load Numba.
kernel(amounts.largest_orders)
kernel(amounts.capped)


@kernel
def _posterior(weight: float, total: float, dear: float) -> tuple[float, float, float]:
    """The log-likelihood of orders, then the mean and variance of their mean, all relative to the usual one.

    The first two arguments are divided by the orders' relative variance. An arm that is unlike the others
    may sell seldom because it sells dearly, so its orders are expected to be `dear` times as large.
    """
    alike = _fit(ALIKE, weight, total)
    unlike = _fit(UNLIKE, weight, total / dear) - weight * log(dear) + math.log(UNLIKE_ODDS)
    part = 1 / (1 + exp(min(alike - unlike, 200.0)))
    near, far = (ALIKE + total) / (ALIKE + weight), (UNLIKE * dear + total) / (UNLIKE + weight)
    variance = (1 - part) * (near**2 / (ALIKE + weight) + part * (far - near) ** 2)
    fit = max(alike, unlike) - log(max(part, 1 - part) * (1 + UNLIKE_ODDS))
    return fit, near + part * (far - near), variance + part * far**2 / (UNLIKE + weight)


@kernel
def _fit(shape: float, weight: float, total: float) -> float:
    return log_rising(shape, weight) + shape * math.log(shape) - (shape + weight) * log(shape + total)


class Orders(State):
    """It has the methods of `Steadiness`."""

    unsaved = ("stale",)

    worth: Floats  # always 1: a sale is a coin flip
    fresh: FloatTable  # [arm, power] since the last review
    counts: FloatTable  # [arm, span], oldest first
    totals: FloatTable
    records: Floats  # the largest orders, largest first
    stale: bool
    guessed_order: float
    # Over all arms:
    count: float
    total: float
    scatter: float  # the orders' squared distances from their arm's mean, relative to it

    def __init__(self, arms: int) -> None:
        self.worth, self.fresh, self.records = np.ones(arms), np.zeros((arms, POWERS)), np.zeros(RECORDS)
        self.counts, self.totals = np.zeros((2, arms, SPANS))

    def note(self, arm: int, reward: float) -> float:
        if reward <= 0:
            return 0.0
        fresh = self.fresh[arm]
        fresh[ORDERS] += 1
        fresh[TOTAL] += reward
        fresh[SQUARES] += reward * reward
        fresh[FOURTHS] += reward**4
        return 1.0

    def note_period(self, periods: FloatCube, period: int) -> None:
        for arm in range(len(self.worth)):
            for power in range(POWERS):
                self.fresh[arm, power] += periods[1 + power, period, arm]

    @outlined
    def review(self, trials: Floats, wins: Floats) -> None:
        fresh, records, count, total = self.fresh, self.records, self.count, self.total
        if count + fresh[:, ORDERS].sum() < RECORDS:  # Any of the first few may be a freak.
            return
        for arm in range(len(fresh)):
            if fresh[arm, ORDERS] > 0:
                for size in self._largest(arm):
                    for rank in range(RECORDS):
                        records[rank], size = max(records[rank], size), min(records[rank], size)
        cap = records[-1] or records[-2] or records[0]
        for arm in range(len(fresh)):
            if fresh[arm, ORDERS] > 0:
                count, total = count + fresh[arm, ORDERS], total + self._capped(arm, cap)[0]
        for arm in range(len(fresh)):
            if fresh[arm, ORDERS] > 0 and fresh[arm, TOTAL] > 0:
                earned, squares = self._capped(arm, max(cap, amounts.USUAL_REACH * total / count))
                self._add(arm, fresh[arm, ORDERS], earned, squares)
            for power in range(POWERS):
                fresh[arm, power] = 0.0

    def _largest(self, arm: int) -> tuple[float, float]:
        sums = self.fresh[arm]
        return amounts.largest_orders(sums[ORDERS], sums[TOTAL], sums[SQUARES], sums[FOURTHS])

    @outlined
    def _capped(self, arm: int, cap: float) -> tuple[float, float]:
        sums = self.fresh[arm]
        return amounts.capped(sums[ORDERS], sums[TOTAL], sums[SQUARES], self._largest(arm)[0], cap)

    def _add(self, arm: int, count: float, total: float, squares: float) -> None:
        counts, totals = self.counts[arm], self.totals[arm]
        self.count, self.total, self.stale = self.count + count, self.total + total, True
        mean = (totals.sum() + total + self.total / self.count) / (counts.sum() + count + 1)
        self.scatter += max(squares / mean**2 - 2 * total / mean + count, 0.0)
        # Make room by joining the two spans that are shortest for their age.
        joined, least, age = 0, math.inf, count
        for span in range(SPANS - 2, -1, -1):
            age += counts[span + 1]
            length = (counts[span] + counts[span + 1]) / (age + 10) if counts[span] else 0.0
            if length < least:
                joined, least = span, length
        for values, latest in ((counts, count), (totals, total)):
            values[joined] += values[joined + 1]
            for span in range(joined + 1, SPANS - 1):
                values[span] = values[span + 1]
            values[-1] = latest

    @outlined
    def appraise(self, model: Model) -> None:
        """Tell the model each arm's mean order, relative to the usual one."""
        if self.guessed_order and not self.count:  # The guessed orders carry all that is known.
            model.order_noise, model.order_values[:] = 0.0, 1.0
            return
        if model.order_noise and not self.stale:
            return
        noise = model.order_noise = max((self.scatter + 3) / (self.count + 2), LEAST_NOISE)
        weights = usual = 1e-300
        highest = max(model.means)
        for arm in range(len(self.worth)):
            weight = 1 / (self.counts[arm].sum() + ALIKE * noise)
            weights, usual = (
                weights + weight * self.counts[arm].sum(),
                usual + weight * self.totals[arm].sum(),
            )
        for arm in range(len(self.worth)):
            mean, variance = self._mean_order(
                arm, 1 / noise, weights / usual / noise, highest / model.means[arm]
            )
            model.order_values[arm], model.order_doubts[arm] = mean, SKEW_CAUTION * variance / mean**2
        self.stale = False

    @outlined
    def _mean_order(self, arm: int, per_order: float, per_amount: float, dear: float) -> tuple[float, float]:
        """Averaged over when it last changed, if it did. What came before a sure change is forgotten."""
        counts, totals = self.counts[arm], self.totals[arm]
        count, total = counts.sum() * per_order, totals.sum() * per_amount
        unchanged, mean, variance = _posterior(count, total, dear)
        odds, square, before, earlier, likeliest, start = 1.0, variance + mean**2, 0.0, 0.0, 100.0, 0
        for span in range(1, SPANS):
            before, earlier = before + counts[span - 1] * per_order, earlier + totals[span - 1] * per_amount
            if before > 0:
                fit, its_mean, variance = _posterior(count - before, max(total - earlier, 0.0), dear)
                fit += _posterior(before, earlier, dear)[0] - unchanged
                weight = CHANGE_ODDS * counts[span] * per_order / count * SPANS * exp(min(fit, 200.0))
                odds, mean = odds + weight, mean + weight * its_mean
                square += weight * (variance + its_mean**2)
                if weight > likeliest and count - before > ALIKE:
                    likeliest, start = weight, span
        for span in range(start - 1):
            counts[span] = totals[span] = 0.0
        return mean / odds, max(square / odds - (mean / odds) ** 2, 1e-12)

    def guess_orders(self, trials: Floats, totals: Floats) -> Floats:
        """For totals that come without single orders: as many as would scatter as much, to be cautious."""
        if not totals.any():
            return totals
        self.guessed_order = self.guessed_order or totals.sum() / trials.sum() / GUESSED_RATE
        size = self.total / self.count * (1 + self.scatter / self.count) if self.count else self.guessed_order
        return np.minimum(totals / size, trials)
