"""What each arm's rate may be, and how often arms change."""

import math

import numpy as np

from adswitch.compiled import Floats, FloatTable, State, kernel, outlined
from adswitch.policies.tracker.constants import CONSTANTS, Constants
from adswitch.policies.tracker.hypotheses import FRESH, KINDS, NUDGE, Hypotheses, average
from adswitch.stats.elementary import exp, log

HIGHEST_PRIOR_RATE = 0.85  # A leader that never misses must not make every arm seem perfect.


@kernel
def separation(rate: float, other: float) -> float:
    """The difference on the arcsine scale, nearly, where a posterior is close to normal at any rate."""
    return math.sqrt(rate * (1 - other)) - math.sqrt(other * (1 - rate))


@kernel
def normal_excess(mean: float, deviation: float) -> tuple[float, float]:
    """E max(X, 0) and P(X > 0) for a normal X, with a rational stand-in for Mills' ratio."""
    z = abs(mean) / deviation
    beyond = exp(-z * z / 2) * 0.3989 / (1 + z * (1.2533 + 0.75 * z))
    tail = beyond * (1.2533 + 0.72 * z)
    return max(mean, 0.0) + deviation * beyond, tail if mean < 0 else 1 - tail


@kernel
def _prospect(
    mean: float, variance: float, lead: float, doubt: float, edge: float
) -> tuple[float, float, float]:
    pace = variance / (mean * (1 - mean))  # one over the trials behind the hypothesis
    gain, chance = normal_excess(separation(mean, lead) + edge, math.sqrt(pace / 4 + doubt))
    return gain, gain * pace, chance


class Beliefs(State):
    unsaved = ("constants", "news")

    constants: Constants
    hypotheses: Hypotheses
    means: Floats
    variances: Floats
    width: float  # of the prior and of a nudge, beside the usual
    # By kind of change:
    seen: Floats  # expected changes so far in the arms that had the traffic
    hazards: Floats  # per arm and round
    clock: Floats  # the hazards, summed over time
    marks: FloatTable  # per arm, the clock when it last got a hypothesis of that kind
    trials_since: FloatTable
    news: Floats  # per arm, large changes seen in this review

    def __init__(self, arms: int) -> None:
        self.constants, self.hypotheses, self.width = CONSTANTS, Hypotheses(arms), 1.0
        self.means, self.variances, self.news = np.full(arms, 0.5), np.full(arms, 1 / 12), np.zeros(arms)
        self.seen, self.hazards, self.clock = np.zeros((3, KINDS))
        self.marks, self.trials_since = np.zeros((2, arms, KINDS))

    @outlined
    def pass_time(self, rounds: float, span: float, restlessness: float, typical: float) -> None:
        """`span` is the logarithm of the factor by which these rounds raise the policy's age."""
        constants = self.constants
        self._move_prior(typical)
        priors = (constants.fresh_changes, constants.nudges)
        for kind in range(KINDS):
            expected = restlessness * priors[kind] / len(self.means)
            expected += constants.trust_in_changes * max(self.seen[kind], 0.0)
            self.clock[kind] += span * expected
            self.hazards[kind] = span * expected / rounds

    def _move_prior(self, typical: float) -> None:
        """Its width follows how far the arms lie apart, counted along with two that scatter as usual."""
        constants, known, scatter = self.constants, self.hypotheses, 0.0
        for arm in range(len(self.means)):
            scatter += 4 * separation(self.means[arm], typical) ** 2 + self.pace(arm)
        scatter /= typical * (1 - typical) * constants.usual_scatter
        self.width = exp(log((scatter + 2) / (len(self.means) + 2)) / 3)
        typical = min(typical, max(constants.high_rate, self.means.sum() / len(self.means)))
        rate, before = min(typical, HIGHEST_PRIOR_RATE), known.prior_wins + known.prior_losses
        trials = 1 + constants.prior_clicks / (rate * (1 - rate) * self.width**2)
        moved = abs(typical - known.prior_wins / before) > 0.05 * typical * (1 - typical)
        if moved or abs(trials / before - 1) > 0.15:
            known.prior_wins, known.prior_losses = trials * typical, trials * (1 - typical)
            for arm in range(len(self.means)):
                self.summarise(arm)

    @outlined
    def observe(self, arm: int, wins: float, losses: float, traffic: float) -> float:
        """Take in the counts of an arm that has this share of the traffic; return their log-likelihood."""
        for kind in range(KINDS - 1, -1, -1):
            self.trials_since[arm, kind] += wins + losses
            self._admit_change(arm, kind, traffic)
        fit = self.hypotheses.weigh(arm, wins, losses)
        for kind in range(KINDS):
            news = traffic * self.hypotheses.new_changes(arm, kind)
            self.seen[kind] += news
            self.news[arm] += news * (kind != NUDGE)
        self.summarise(arm)
        return fit

    @outlined
    def summarise(self, arm: int) -> None:
        self.means[arm], self.variances[arm] = self.hypotheses.summarise(arm)

    def pace(self, arm: int) -> float:
        """One over the number of trials that would measure the arm's rate as well as it is known."""
        return float(self.variances[arm] / (self.means[arm] * (1 - self.means[arm])))

    @outlined
    def prospects(
        self, arm: int, lead: float, doubt: float, edge: float, fresh_doubt: float
    ) -> tuple[float, float, float, float]:
        """How `arm` may stand to a rate of about `lead`, whose variance on the arcsine scale is `doubt`.

        With amounts, its orders give it an `edge`. A large change would leave `fresh_doubt` in place of that.
        Returns its expected excess, that times its pace, the excess's growth per round, and its chance of
        being ahead.
        """
        known = self.hypotheses
        weights, means, variances = known.weights[arm], known.means[arm], known.variances[arm]
        gains, paces, chances = known.scratch[0], known.scratch[1], known.scratch[2]
        for h in range(len(weights)):
            gains[h], paces[h], chances[h] = _prospect(means[h], variances[h], lead, doubt, edge)
        gain, paced, chance = average(weights, gains), average(weights, paces), average(weights, chances)
        growth = 0.0
        for kind in range(KINDS - 1, -1, -1):
            weight, mean, variance = self._unseen_change(arm, kind)
            its_doubt, its_edge = (doubt, edge) if kind == NUDGE else (doubt + fresh_doubt, 0.0)
            its_gain, its_paced, its_chance = _prospect(mean, variance, lead, its_doubt, its_edge)
            gain += weight * (its_gain - gain)
            paced += weight * (its_paced - paced)
            chance += weight * (its_chance - chance)
            growth += self.hazards[kind] * its_gain
        return gain, paced, growth, chance

    def _unseen_change(self, arm: int, kind: int) -> tuple[float, float, float]:
        """Weight, mean and variance of the hypothesis that the arm has changed since its mark."""
        expected, known = max(self.clock[kind] - self.marks[arm, kind], 0.0), self.hypotheses
        trials = known.prior_wins + known.prior_losses
        mean = known.prior_wins / trials if kind == FRESH else self.means[arm]
        spread = mean * (1 - mean)
        variance = spread / (trials + 1)
        if kind == NUDGE:
            variance = min(variance, self.variances[arm] + (1 + expected) * (self._size(kind) * spread) ** 2)
        return expected / (1 + expected), mean, variance

    def _size(self, kind: int) -> float:
        """In log odds."""
        return (1.4, self.constants.nudge_size * self.width)[kind]

    def _admit_change(self, arm: int, kind: int, traffic: float) -> None:
        weight, mean, variance = self._unseen_change(arm, kind)
        resolution = (
            self.trials_since[arm, kind] * self.means[arm] * (1 - self.means[arm]) * self._size(kind) ** 2
        )
        # To save time it waits until trials can tell it from the last one, unless a rival is under test.
        if weight == 0 or (weight < 0.02 and resolution < 0.2 and (traffic > 0.25 or kind == NUDGE)):
            return
        self.hypotheses.admit(arm, kind, weight, mean, variance)
        self.marks[arm, kind], self.trials_since[arm, kind] = self.clock[kind], 0.0

    def spread_news(self) -> None:
        """When one arm changes, others may have too. Done after all are observed, so order cannot matter."""
        total = self.news.sum()
        for kind in range(KINDS):
            # Many arms cannot afford to start afresh.
            contagion = self.constants.contagion * (2 / len(self.news) if kind == FRESH else 1.0)
            self.clock[kind] += contagion * total
            for arm in range(len(self.news)):
                # A false alarm that is taken back must not leave an arm with less than no doubt.
                self.marks[arm, kind] = min(
                    self.marks[arm, kind] + contagion * self.news[arm], self.clock[kind]
                )
        for arm in range(len(self.news)):
            self.news[arm] = 0.0
