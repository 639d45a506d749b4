"""Each arm's weighted hypotheses about its rate. A hypothesis is a Beta posterior since the last change."""

import math

import numpy as np

from adswitch.compiled import FloatCube, Floats, FloatTable, State, kernel, outlined
from adswitch.stats.elementary import exp, log

COUNT = 16
# The kinds of change: a new rate altogether, and a small step, many of which make a drift.
FRESH, NUDGE = range(KINDS := 2)
SMALLEST_SHAPE = 0.3  # of a Beta; down to here `log_rising` holds well
NEGLIGIBLE = 1e-14
NO_PAIR = 2**63 - 1


@kernel
def log_rising(start: float, count: float) -> float:
    """ln Γ(start + count) − ln Γ(start) + count, by Stirling. The last term cancels in a Beta function."""
    end = start + count
    return (end - 0.5) * log(end) - (start - 0.5) * log(start) - count / (12 * start * end + 1)


@kernel
def log_likelihood(a: float, b: float, wins: float, losses: float) -> float:
    """Of these counts, for a rate that is drawn from Beta(a, b)."""
    return log_rising(a, wins) + log_rising(b, losses) - log_rising(a + b, wins + losses)


@kernel
def shapes(mean: float, variance: float) -> tuple[float, float]:
    """Of the Beta distribution with these moments."""
    trials = max(mean * (1 - mean) / variance - 1, 2 * SMALLEST_SHAPE)
    return mean * trials, (1 - mean) * trials


@kernel
def average(weights: Floats, values: Floats) -> float:
    total = 0.0
    for h in range(COUNT):
        total += weights[h] * values[h]
    return total


class Hypotheses(State):
    """The tables are [arm, hypothesis]. A loop over a length that is known only at run time is vectorised."""

    unsaved = ("scratch",)

    weights: FloatTable
    wins: FloatTable  # These two leave out the prior, which moves.
    losses: FloatTable
    means: FloatTable
    variances: FloatTable
    changes: FloatCube  # [arm, kind, hypothesis]: how many more it implies than the average hypothesis does
    prior_wins: float
    prior_losses: float
    scratch: FloatTable

    def __init__(self, arms: int) -> None:
        self.weights, self.wins, self.losses = np.zeros((3, arms, COUNT))
        self.means, self.variances = np.full((arms, COUNT), 0.5), np.full((arms, COUNT), 1 / 12)
        self.changes, self.scratch = np.zeros((arms, KINDS, COUNT)), np.zeros((3, COUNT))
        self.weights[:, 0] = self.prior_wins = self.prior_losses = 1.0

    def weigh(self, arm: int, won: float, lost: float) -> float:
        """Bayes' rule. Return the counts' log-likelihood. `summarise` must follow."""
        weights, wins, losses, fits = self.weights[arm], self.wins[arm], self.losses[arm], self.scratch[0]
        prior_wins, prior_losses = self.prior_wins, self.prior_losses
        for h in range(len(fits)):
            a, b = max(wins[h] + prior_wins, SMALLEST_SHAPE), max(losses[h] + prior_losses, SMALLEST_SHAPE)
            wins[h], losses[h] = a + won - prior_wins, b + lost - prior_losses
            fits[h] = log_likelihood(a, b, won, lost)
        highest, total = -math.inf, 0.0
        for h in range(COUNT):
            highest = max(highest, fits[h] if weights[h] > 0 else -math.inf)
        for h in range(len(fits)):
            weights[h] *= exp(min(fits[h] - highest, 0.0))
        for h in range(COUNT):
            total += weights[h]
        scale = 1 / total
        for h in range(COUNT):
            weight = weights[h] * scale
            weights[h] = weight if weight > 1e-30 else 0.0
        return highest + log(total)

    def summarise(self, arm: int) -> tuple[float, float]:
        """Renew each hypothesis's mean and variance, and return the mixture's."""
        wins, losses = self.wins[arm], self.losses[arm]
        means, variances = self.means[arm], self.variances[arm]
        weights, prior_wins, prior_losses = self.weights[arm], self.prior_wins, self.prior_losses
        for h in range(len(means)):
            a, b = max(wins[h] + prior_wins, SMALLEST_SHAPE), max(losses[h] + prior_losses, SMALLEST_SHAPE)
            means[h] = rate = a / (a + b)
            variances[h] = rate * (1 - rate) / (a + b + 1)
        mean, variance = average(weights, means), 0.0
        for h in range(COUNT):
            variance += weights[h] * (variances[h] + (means[h] - mean) ** 2)
        return mean, variance

    def place(self, arm: int, h: int, weight: float, mean: float, variance: float) -> None:
        a, b = shapes(mean, variance)
        self.weights[arm, h], self.means[arm, h], self.variances[arm, h] = weight, mean, variance
        self.wins[arm, h], self.losses[arm, h] = a - self.prior_wins, b - self.prior_losses

    @outlined
    def admit(self, arm: int, kind: int, weight: float, mean: float, variance: float) -> None:
        """Add the hypothesis that a change of this kind has happened."""
        free, weights = self.vacancy(arm), self.weights[arm]
        for h in range(COUNT):
            weights[h] *= 1 - weight
        self.place(arm, free, weight, mean, variance)
        for other in range(KINDS):
            self.changes[arm, other, free] = (other == kind) / (1 - weight)

    def new_changes(self, arm: int, kind: int) -> float:
        """By how much the expected number of such changes has risen since the last call."""
        changes = self.changes[arm, kind]
        news = average(self.weights[arm], changes)
        for h in range(COUNT):
            changes[h] -= news
        return news

    def vacancy(self, arm: int) -> int:
        """Free a place, if need be by merging the two hypotheses that differ least."""
        weights, means, variances = self.weights[arm], self.means[arm], self.variances[arm]
        for h in range(COUNT):
            if weights[h] < NEGLIGIBLE:
                return h
        precisions, importance = self.scratch[0], self.scratch[1]
        for h in range(len(weights)):
            # The fourth root keeps young, unlikely hypotheses apart: they are the ones that detect a change.
            precisions[h], importance[h] = 1 / variances[h], math.sqrt(math.sqrt(weights[h]))
        # A cost's bits order as it does. With the pair in the last eight, one vectorised minimum finds both.
        cheapest = NO_PAIR
        for one in range(1, COUNT):
            for h in range(COUNT):
                square = (means[one] - means[h]) ** 2
                divergence = (square + variances[one]) * precisions[h]
                divergence += (square + variances[h]) * precisions[one]
                cost = min(importance[one], importance[h]) * abs(divergence - 2)
                key = int(np.float64(cost).view(np.int64)) & ~255 | one << 4 | h
                cheapest = min(cheapest, key if h != one else NO_PAIR)
        self._merge(arm, cheapest >> 4 & 15, cheapest & 15)
        return cheapest & 15

    def _merge(self, arm: int, kept: int, freed: int) -> None:
        weights, changes = self.weights[arm], self.changes[arm]
        means, variances = self.means[arm], self.variances[arm]
        weight = weights[kept] + weights[freed]
        part, distance = weights[freed] / weight, means[freed] - means[kept]
        variance = (1 - part) * (variances[kept] + part * distance**2) + part * variances[freed]
        self.place(arm, kept, weight, means[kept] + part * distance, variance)
        for kind in range(KINDS):
            changes[kind, kept] += part * (changes[kind, freed] - changes[kind, kept])
