"""Amounts of money, known only by their sums: mostly zeros, a heavy tail, and now and then a freak.

`largest_orders` and `capped` take arrays, and also numbers in compiled code.
"""

from typing import Any, Literal, NamedTuple, Self

import numpy as np

from adswitch import checks
from adswitch.stats.noise import Floats
from adswitch.stats.rates import Rate

type Rewards = Literal["click", "amount"]
LARGEST_AMOUNT = 1e30  # Fourth powers must stay finite.
# The sums that describe some amounts. An order is an amount above 0.
ORDERS, TOTAL, SQUARES, FOURTHS = range(POWERS := 4)
# An order counts up to the third largest, or up to this many mean orders if that is more.
RECORDS, USUAL_REACH = 3, 10.0
PRIOR_ORDERS = 50  # With fewer, an arm's own orders say little of how it scatters.
MOST_STEADINESS = 400  # Amounts are taken to vary by a twentieth at least.


def checked_rewards(rewards: object) -> Any:
    return checks.one_of("kind of rewards", rewards, ("click", "amount"))


def powers(amounts: Floats) -> Floats:
    """What each amount adds to the sums."""
    squares = amounts * amounts
    return np.array([amounts > 0, amounts, squares, squares * squares], float)


def largest_orders(orders: Any, total: Any, squares: Any, fourths: Any) -> tuple[Any, Any]:
    """No more than the largest order, and close to it if it stands out. Then the same for the rest."""
    first = np.minimum(np.sqrt(np.maximum(fourths, 0.0) / np.maximum(squares, 1e-300)), total)
    rest = np.maximum(total - first, 0.0)
    second = np.minimum(np.maximum(squares - first * first, 0.0) / (rest + 1e-300), rest)
    return first, (orders > 1.5) * np.maximum(second, rest / np.maximum(orders - 1, 1.0))


def capped(orders: Any, total: Any, squares: Any, largest: Any, cap: float) -> tuple[Any, Any]:
    """The total and the squares, with the largest order cut down to `cap`."""
    kept = np.minimum(largest, cap)
    total = np.maximum(total - largest, 0.0) + kept
    squares = np.maximum(squares - largest * largest, 0.0) + kept * kept
    # Beside a freak, rounding can have spoilt the other orders' squares.
    return total, np.minimum(np.maximum(squares, total * total / np.maximum(orders, 1.0)), total * total)


def without_freaks(sums: Floats) -> tuple[Floats, Floats]:
    """The totals and squares of an array [POWERS, ...], with the freak orders among them cut down."""
    orders, total, squares, fourths = np.maximum(sums, 0)
    largest, second = largest_orders(orders, total * (orders > 0), squares, fourths)
    sizes = np.append(largest[largest > 0], second[second > 0])
    if not len(sizes):
        return 0 * total, 0 * total
    cap = np.partition(sizes, at := max(len(sizes) - RECORDS, 0))[at]
    mean = capped(orders, total, squares, largest, cap)[0].sum() / orders.sum()
    return capped(orders, total * (orders > 0), squares, largest, max(cap, USUAL_REACH * mean))


class Coins(NamedTuple):
    """Amounts as coin flips that scatter as much: a trial is so many `flips`, and a win has this `size`."""

    size: float = 1.0
    flips: float = 1.0

    @classmethod
    def matching(cls, trials: Floats, orders: Floats, totals: Floats, squares: Floats) -> Self:
        """For arrays whose last axis is the arm. The arm that scatters most sets the size."""
        if not totals.any():
            return cls()
        shown, earned, squared = (x.reshape(-1, x.shape[-1]).sum(axis=0) for x in (trials, totals, squares))
        scatter = np.maximum(squared - earned**2 / np.maximum(shown, 1), squared / MOST_STEADINESS)
        mean_order = earned.sum() / max(orders.sum(), 1)
        pooled = (scatter.sum() + 2 * mean_order**2) / (earned.sum() + mean_order)
        # An arm that sells less often could only be level by selling more dearly.
        sold = orders.reshape(-1, len(shown)).sum(axis=0)
        dearer = np.maximum((shown * sold.sum() / shown.sum() + 1) / (sold + 1), 1)
        sizes = (sold * scatter / (earned + 1e-300) + PRIOR_ORDERS * pooled * dearer) / (sold + PRIOR_ORDERS)
        return cls.of_size(float(sizes.max()), trials, totals)

    @classmethod
    def of_size(cls, size: float, trials: Floats, totals: Floats) -> Self:
        """With so many flips that wins are rare among them, and odds are nearly rates."""
        highest = (totals[trials > 0] / trials[trials > 0]).max(initial=0)
        return cls(size, max(1.0, float(2 * highest / size), float(50 * totals.sum() / trials.sum() / size)))

    def in_money(self, rate: Rate) -> Rate:
        scale = self.size * self.flips
        return Rate(None if rate.rate is None else rate.rate * scale, rate.low * scale, rate.high * scale)
