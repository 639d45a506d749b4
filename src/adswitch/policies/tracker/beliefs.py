"""What each arm's rate may be, and how often arms change."""

import math

import numpy as np

from adswitch.compiled import Floats, FloatTable, State, kernel, outlined
from adswitch.policies.tracker import constants, hypotheses
from adswitch.policies.tracker.constants import FRESH, NEAR_TOP, NUDGE
from adswitch.policies.tracker.hypotheses import CHANGES, COUNT, KINDS, MEAN, ROW, VARIANCE, WEIGHT
from adswitch.stats.elementary import exp


@kernel
def separation(rate: float, other: float) -> float:
    """The difference on the arcsine scale, nearly, where a posterior is close to normal at any rate."""
    return math.sqrt(rate * (1 - other)) - math.sqrt(other * (1 - rate))


@kernel
def expected_excess(mean: float, deviation: float) -> float:
    """E max(X, 0) for a normal X, with a rational stand-in for Mills' ratio."""
    z = abs(mean) / deviation
    return max(mean, 0.0) + deviation * exp(-z * z / 2) * 0.3989 / (1 + z * (1.2533 + 0.75 * z))


@kernel
def _prospect(mean: float, variance: float, lead: float, doubt: float) -> tuple[float, float]:
    pace = variance / (mean * (1 - mean))  # one over the trials behind the hypothesis
    return expected_excess(separation(mean, lead), math.sqrt(pace / 4 + doubt)), pace


class Beliefs(State):
    unsaved = ("news", "scratch")

    rows: FloatTable  # each arm's hypotheses
    means: Floats
    variances: Floats
    prior_wins: float
    prior_losses: float
    top: float  # the rate that the traffic has been getting
    restlessness: float  # scales the prior number of changes
    # By kind of change:
    seen: Floats  # expected changes so far in the arms that had the traffic
    hazards: Floats  # per arm and round
    clock: Floats  # the hazards, summed over time
    marks: FloatTable  # per arm, the clock when it last got a hypothesis of that kind
    trials_since: FloatTable
    news: Floats  # per arm, large changes seen in this review
    scratch: Floats

    def __init__(self, arms: int, restlessness: float) -> None:
        self.rows = np.zeros((arms, ROW))
        self.rows[:, WEIGHT] = 1
        self.rows[:, MEAN : MEAN + COUNT], self.rows[:, VARIANCE : VARIANCE + COUNT] = 0.5, 1 / 12
        self.means, self.variances = np.full(arms, 0.5), np.full(arms, 1 / 12)
        self.prior_wins = self.prior_losses = 1.0
        self.top, self.restlessness = 0.5, restlessness
        self.seen, self.hazards, self.clock = np.zeros((3, KINDS))
        self.marks, self.trials_since = np.zeros((2, arms, KINDS))
        self.news, self.scratch = np.zeros(arms), np.zeros(2 * COUNT)

    def prior(self) -> tuple[float, float]:
        return self.prior_wins, self.prior_losses

    @outlined
    def pass_time(self, rounds: float, span: float, typical: float, top: float) -> None:
        """`span` is the logarithm of the factor by which these rounds raise the policy's age."""
        self.top, spread = top, typical * (1 - typical)
        if abs(typical - self.prior_wins / (self.prior_wins + self.prior_losses)) > 0.05 * spread:
            rate = min(typical, constants.HIGHEST_PRIOR_RATE)
            trials = constants.PRIOR_TRIALS + constants.PRIOR_CLICKS / (rate * (1 - rate))
            self.prior_wins, self.prior_losses = trials * typical, trials * (1 - typical)
            for arm in range(len(self.means)):
                self.summarise(arm)
        for kind in range(KINDS):
            expected = self.restlessness * constants.PRIOR_CHANGES[kind] / len(self.means)
            expected += constants.TRUST_IN_CHANGES[kind] * max(self.seen[kind], 0.0)
            self.clock[kind] += span * expected
            self.hazards[kind] = span * expected / rounds

    @outlined
    def observe(self, arm: int, wins: float, losses: float, traffic: float) -> float:
        """Take in the counts of an arm that has this share of the traffic; return their log-likelihood."""
        for kind in range(KINDS - 1, -1, -1):
            self.trials_since[arm, kind] += wins + losses
            self._admit_change(arm, kind, traffic)
        fit = hypotheses.weigh(self.rows[arm], self.prior(), wins, losses)
        self._count_changes(arm, traffic)
        self.summarise(arm)
        return fit

    @outlined
    def summarise(self, arm: int) -> None:
        self.means[arm], self.variances[arm] = hypotheses.summarise(self.rows[arm], self.prior())

    @outlined
    def promise(self, arm: int, leader: int, lag: float) -> tuple[float, float, float]:
        """How far `arm` may be above the leader; that times its pace; and its growth per round."""
        row, scratch, lead = self.rows[arm], self.scratch, self.means[leader]
        lead_pace = self.variances[leader] / (lead * (1 - lead))
        # Playing the leader settles doubts about it anyway, unless the rewards are slow to come.
        doubt = lead_pace / 4 * (constants.LEADER_DOUBT + lag * lead_pace) / (1 + lag * lead_pace)
        for h in range(COUNT):
            gain, pace = _prospect(row[MEAN + h], row[VARIANCE + h], lead, doubt)
            scratch[h], scratch[COUNT + h] = row[WEIGHT + h] * gain, pace
        promise = paced = growth = 0.0
        for h in range(COUNT):
            promise += scratch[h]
            paced += scratch[h] * scratch[COUNT + h]
        for kind in range(KINDS - 1, -1, -1):
            weight, mean, variance = self._unseen_change(arm, kind)
            gain, pace = _prospect(mean, variance, lead, doubt)
            promise += weight * (gain - promise)
            paced += weight * (gain * pace - paced)
            growth += self.hazards[kind] * gain
        return promise, paced, growth

    def adopt(self, other: "Beliefs") -> None:
        """Believe what `other` does about the rates."""
        self.prior_wins, self.prior_losses = other.prior()
        for arm in range(len(self.means)):
            for index in range(ROW):
                self.rows[arm, index] = other.rows[arm, index] * (index < CHANGES)
            self.summarise(arm)

    def _unseen_change(self, arm: int, kind: int) -> tuple[float, float, float]:
        """Weight, mean and variance of the hypothesis that the arm has changed since its mark."""
        expected = max(self.clock[kind] - self.marks[arm, kind], 0.0)
        trials = self.prior_wins + self.prior_losses
        mean = (
            self.prior_wins / trials if kind == FRESH else self.top if kind == NEAR_TOP else self.means[arm]
        )
        spread = mean * (1 - mean)
        variance = spread / (trials + 1)
        move = (constants.MOVE_SIZES[kind] * spread) ** 2
        if kind != FRESH:
            variance = min(
                variance, move if kind == NEAR_TOP else self.variances[arm] + (1 + expected) * move
            )
        return expected / (1 + expected), mean, variance

    def _admit_change(self, arm: int, kind: int, traffic: float) -> None:
        weight, mean, variance = self._unseen_change(arm, kind)
        spread = self.means[arm] * (1 - self.means[arm])
        resolution = self.trials_since[arm, kind] * spread * constants.MOVE_SIZES[kind] ** 2
        # To save time it waits until trials can tell it from the last one, unless a rival is under test.
        if weight == 0 or (weight < 0.02 and resolution < 0.2 and (traffic > 0.25 or kind == NUDGE)):
            return
        row = self.rows[arm]
        free = hypotheses.vacancy(row, self.prior(), self.scratch)
        for h in range(COUNT):
            row[WEIGHT + h] *= 1 - weight
        hypotheses.place(row, self.prior(), free, weight, mean, variance)
        for other in range(KINDS):
            row[CHANGES + other * COUNT + free] = (other == kind) / (1 - weight)
        self.marks[arm, kind], self.trials_since[arm, kind] = self.clock[kind], 0.0

    def _count_changes(self, arm: int, traffic: float) -> None:
        row, large = self.rows[arm], 0.0
        for kind in range(KINDS):
            run = CHANGES + kind * COUNT
            news = hypotheses.average(row, run)
            for h in range(COUNT):
                row[run + h] -= news
            self.seen[kind] += traffic * news
            large += traffic * news * (kind != NUDGE)
        self.news[arm] = large

    def spread_news(self) -> None:
        """When one arm changes, others may have too. Done after all are observed, so order cannot matter."""
        total = self.news.sum()
        for kind in range(KINDS):
            self.clock[kind] += constants.CONTAGION[kind] * total
        for arm in range(len(self.news)):
            for kind in range(KINDS):
                self.marks[arm, kind] += constants.CONTAGION[kind] * self.news[arm]
            self.news[arm] = 0.0
