"""One arm's weighted hypotheses about its rate, each a Beta posterior, stored in one row of numbers."""

import math

import numpy as np

from adswitch.compiled import Floats, kernel
from adswitch.policies.tracker.constants import MOVE_SIZES
from adswitch.stats.elementary import exp, log

COUNT = 16
KINDS = len(MOVE_SIZES)
# A row holds these runs, with one number per hypothesis. Fixed offsets let the loops be vectorised.
# WINS and LOSSES leave out the prior, which moves. CHANGES has a run for each kind: how many more changes of
# that kind a hypothesis implies than the average one.
WEIGHT, WINS, LOSSES, MEAN, VARIANCE, CHANGES = (COUNT * run for run in range(6))
ROW = CHANGES + KINDS * COUNT
SMALLEST_SHAPE = 0.3  # of a Beta; down to here `log_rising` holds well
NEGLIGIBLE = 1e-14
NO_PAIR = 2**63 - 1


@kernel
def log_rising(start: float, count: float) -> float:
    """ln Γ(start + count) − ln Γ(start) + count, by Stirling. The last term cancels in a Beta function."""
    end = start + count
    return (end - 0.5) * log(end) - (start - 0.5) * log(start) - count / (12 * start * end + 1)


@kernel
def _shapes(row: Floats, h: int, prior: tuple[float, float]) -> tuple[float, float]:
    return max(row[WINS + h] + prior[0], SMALLEST_SHAPE), max(row[LOSSES + h] + prior[1], SMALLEST_SHAPE)


@kernel
def average(row: Floats, run: int) -> float:
    total = 0.0
    for h in range(COUNT):
        total += row[WEIGHT + h] * row[run + h]
    return total


@kernel
def weigh(row: Floats, prior: tuple[float, float], wins: float, losses: float) -> float:
    """Bayes' rule. Return the counts' log-likelihood. `summarise` must follow."""
    fit = VARIANCE  # This run is stale until then, so it can hold the log-likelihoods.
    for h in range(COUNT):
        a, b = _shapes(row, h, prior)
        row[WINS + h], row[LOSSES + h] = a + wins - prior[0], b + losses - prior[1]
        row[fit + h] = log_rising(a, wins) + log_rising(b, losses) - log_rising(a + b, wins + losses)
    highest, total = -math.inf, 0.0
    for h in range(COUNT):
        highest = max(highest, row[fit + h] if row[WEIGHT + h] > 0 else -math.inf)
    for h in range(COUNT):
        row[WEIGHT + h] *= exp(min(row[fit + h] - highest, 0.0))
    for h in range(COUNT):
        total += row[WEIGHT + h]
    scale = 1 / total
    for h in range(COUNT):
        weight = row[WEIGHT + h] * scale
        row[WEIGHT + h] = weight if weight > 1e-30 else 0.0
    return highest + log(total)


@kernel
def summarise(row: Floats, prior: tuple[float, float]) -> tuple[float, float]:
    """Renew each hypothesis's mean and variance, and return the mixture's."""
    # A count that is known only at run time makes LLVM vectorise a short loop rather than unroll it.
    for h in range(len(row) * COUNT // ROW):
        a, b = _shapes(row, h, prior)
        row[MEAN + h] = rate = a / (a + b)
        row[VARIANCE + h] = rate * (1 - rate) / (a + b + 1)
    mean, variance = average(row, MEAN), 0.0
    for h in range(COUNT):
        variance += row[WEIGHT + h] * (row[VARIANCE + h] + (row[MEAN + h] - mean) ** 2)
    return mean, variance


@kernel
def place(
    row: Floats, prior: tuple[float, float], h: int, weight: float, mean: float, variance: float
) -> None:
    trials = max(mean * (1 - mean) / variance - 1, 2 * SMALLEST_SHAPE)
    row[WEIGHT + h], row[MEAN + h], row[VARIANCE + h] = weight, mean, variance
    row[WINS + h], row[LOSSES + h] = mean * trials - prior[0], (1 - mean) * trials - prior[1]


@kernel
def vacancy(row: Floats, prior: tuple[float, float], scratch: Floats) -> int:
    """Free a place, if need be by merging the two hypotheses that differ least."""
    for h in range(COUNT):
        if row[WEIGHT + h] < NEGLIGIBLE:
            return h
    precision, importance = 0, COUNT  # runs of `scratch`
    for h in range(len(scratch) // 2):
        # The fourth root keeps young, unlikely hypotheses apart: they are the ones that detect a change.
        inverse, root = 1 / row[VARIANCE + h], math.sqrt(math.sqrt(row[WEIGHT + h]))
        scratch[precision + h], scratch[importance + h] = inverse, root
    # A cost's bits order as it does. With the pair in the last eight, one vectorised minimum finds both.
    cheapest = NO_PAIR
    for one in range(1, COUNT):
        for h in range(COUNT):
            square = (row[MEAN + one] - row[MEAN + h]) ** 2
            divergence = (square + row[VARIANCE + one]) * scratch[precision + h]
            divergence += (square + row[VARIANCE + h]) * scratch[precision + one]
            cost = min(scratch[importance + one], scratch[importance + h]) * abs(divergence - 2)
            key = int(np.float64(cost).view(np.int64)) & ~255 | one << 4 | h
            cheapest = min(cheapest, key if h != one else NO_PAIR)
    _merge(row, prior, cheapest >> 4 & 15, cheapest & 15)
    return cheapest & 15


@kernel
def _merge(row: Floats, prior: tuple[float, float], kept: int, freed: int) -> None:
    weight = row[WEIGHT + kept] + row[WEIGHT + freed]
    part, distance = row[WEIGHT + freed] / weight, row[MEAN + freed] - row[MEAN + kept]
    variance = (1 - part) * (row[VARIANCE + kept] + part * distance**2) + part * row[VARIANCE + freed]
    place(row, prior, kept, weight, row[MEAN + kept] + part * distance, variance)
    for run in range(CHANGES, ROW, COUNT):
        row[run + kept] += part * (row[run + freed] - row[run + kept])
