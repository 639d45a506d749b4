"""What each arm's rate may be: a few weighted hypotheses about how it last changed, each a Beta posterior."""

import math

import numpy as np

from adswitch.compiled import Floats, FloatTable, State, kernel, outlined
from adswitch.policies.tracker import constants
from adswitch.stats.elementary import exp, log

HYPOTHESES = 16
KINDS = len(constants.STEP_SIZES)
# An arm's row holds these runs, with one number per hypothesis. Fixed offsets let the loops be vectorised.
WEIGHT, WINS, LOSSES, MEAN, VARIANCE, CHANGES = (HYPOTHESES * run for run in range(6))
ROW = CHANGES + KINDS * HYPOTHESES
FIRST, SECOND, THIRD, FOURTH = (HYPOTHESES * run for run in range(4))  # runs of the scratch space
SMALLEST_SHAPE = 0.3  # of a Beta, down to which Stirling's formula below holds well
NEGLIGIBLE = 1e-14


@kernel
def log_rising(start: float, count: float) -> float:
    """ln Γ(start + count) − ln Γ(start) + count, by Stirling. The last term cancels in a Beta function."""
    end = start + count
    return (end - 0.5) * log(end) - (start - 0.5) * log(start) - count / (12 * start * end + 1)


@kernel
def separation(rate: float, other: float) -> float:
    """The difference on the arcsine scale, nearly, where a posterior is close to normal at any rate."""
    return math.sqrt(rate * (1 - other)) - math.sqrt(other * (1 - rate))


@kernel
def expected_excess(mean: float, deviation: float) -> float:
    """E max(X, 0) for a normal X."""
    z = abs(mean) / deviation
    return max(mean, 0.0) + deviation * exp(-z * z / 2) * 0.3989 / (1 + z * (1.2533 + 0.75 * z))


class Beliefs(State):
    rows: FloatTable
    means: Floats
    variances: Floats
    prior_wins: float  # added to every hypothesis's counts
    prior_losses: float
    # By kind of change:
    seen: Floats  # expected changes so far in the arms that had the traffic
    clock: Floats  # expected changes so far in any one arm
    marks: FloatTable  # per arm, the clock when it last got a hypothesis of that kind
    trials_since: FloatTable
    scratch: Floats

    def __init__(self, arms: int) -> None:
        self.rows = np.zeros((arms, ROW))
        self.rows[:, WEIGHT] = 1
        self.means, self.variances = np.full(arms, 0.5), np.full(arms, 1 / 12)
        self.prior_wins = self.prior_losses = 1.0
        self.seen, self.clock = np.zeros((2, KINDS))
        self.marks, self.trials_since = np.zeros((2, arms, KINDS))
        self.scratch = np.zeros(4 * HYPOTHESES)

    def set_prior(self, rate: float) -> None:
        trials = constants.PRIOR_TRIALS + constants.PRIOR_CLICKS / (rate * (1 - rate))
        self.prior_wins, self.prior_losses = trials * rate, trials * (1 - rate)
        for arm in range(len(self.means)):
            self.summarise(arm)

    def age(self, span: float) -> None:
        """Let time pass; `span` is the logarithm of the factor by which the policy's age grows."""
        scale = math.sqrt(5 / len(self.means))
        for kind in range(KINDS):
            seen = constants.TRUST_IN_CHANGES[kind] * max(self.seen[kind], 0.0)
            self.clock[kind] += span * (constants.PRIOR_CHANGES[kind] * scale + seen)

    @outlined
    def observe(self, arm: int, wins: float, losses: float, traffic: float) -> float:
        """Take in counts of an arm that has this share of the traffic; return their log-likelihood."""
        for kind in range(KINDS - 1, -1, -1):
            self._admit_change(arm, kind, wins + losses)
        row = self.rows[arm]
        prior_wins, prior_losses = self.prior_wins, self.prior_losses
        for h in range(HYPOTHESES):
            a = max(row[WINS + h] + prior_wins, SMALLEST_SHAPE)
            b = max(row[LOSSES + h] + prior_losses, SMALLEST_SHAPE)
            row[WINS + h], row[LOSSES + h] = a + wins - prior_wins, b + losses - prior_losses
            # The variances are stale until `summarise`, so their place can hold the log-likelihoods.
            row[VARIANCE + h] = log_rising(a, wins) + log_rising(b, losses) - log_rising(a + b, wins + losses)
        highest = -math.inf
        for h in range(HYPOTHESES):
            if row[WEIGHT + h] > 0:
                highest = max(highest, row[VARIANCE + h])
        for h in range(HYPOTHESES):
            row[WEIGHT + h] *= exp(min(row[VARIANCE + h] - highest, 0.0))
        total = 0.0
        for h in range(HYPOTHESES):
            total += row[WEIGHT + h]
        for h in range(HYPOTHESES):
            row[WEIGHT + h] = row[WEIGHT + h] / total if row[WEIGHT + h] > 1e-30 * total else 0.0
        self._count_changes(arm, traffic)
        self.summarise(arm)
        return highest + log(total)

    @outlined
    def summarise(self, arm: int) -> None:
        row = self.rows[arm]
        prior_wins, prior_losses = self.prior_wins, self.prior_losses
        for h in range(HYPOTHESES):
            a = max(row[WINS + h] + prior_wins, SMALLEST_SHAPE)
            b = max(row[LOSSES + h] + prior_losses, SMALLEST_SHAPE)
            row[MEAN + h] = rate = a / (a + b)
            row[VARIANCE + h] = rate * (1 - rate) / (a + b + 1)
        mean = square = 0.0
        for h in range(HYPOTHESES):
            mean += row[WEIGHT + h] * row[MEAN + h]
            square += row[WEIGHT + h] * (row[VARIANCE + h] + row[MEAN + h] * row[MEAN + h])
        self.means[arm], self.variances[arm] = mean, max(square - mean * mean, NEGLIGIBLE * mean)

    @outlined
    def promise(self, arm: int, leader: int) -> tuple[float, float]:
        """By how much `arm` may beat the leader, and that weighted by how fast a trial would tell."""
        row, scratch, lead = self.rows[arm], self.scratch, self.means[leader]
        doubt = constants.LEADER_DOUBT * self.variances[leader] / (4 * lead * (1 - lead))
        freshness = constants.FRESHNESS * (self.prior_wins + self.prior_losses + 1)
        for h in range(HYPOTHESES):
            gain, pace = _prospect(row[MEAN + h], row[VARIANCE + h], lead, doubt, freshness)
            scratch[FIRST + h], scratch[SECOND + h] = row[WEIGHT + h] * gain, pace
        promise = paced = 0.0
        for h in range(HYPOTHESES):
            promise += scratch[FIRST + h]
            paced += scratch[FIRST + h] * scratch[SECOND + h]
        for kind in range(KINDS - 1, -1, -1):
            weight, mean, variance = self._unseen_change(arm, kind)
            gain, pace = _prospect(mean, variance, lead, doubt, freshness)
            promise += weight * (gain - promise)
            paced += weight * (gain * pace - paced)
        return promise, paced

    def _unseen_change(self, arm: int, kind: int) -> tuple[float, float, float]:
        """Weight, mean and variance of the hypothesis that the arm has changed since its mark."""
        expected = max(self.clock[kind] - self.marks[arm, kind], 0.0)
        trials = self.prior_wins + self.prior_losses
        mean = self.means[arm] if kind else self.prior_wins / trials
        spread = mean * (1 - mean)
        variance = spread / (trials + 1)
        if kind:
            moved = self.variances[arm] + (1 + expected) * (constants.STEP_SIZES[kind] * spread) ** 2
            variance = min(variance, moved)
        return expected / (1 + expected), mean, variance

    def _admit_change(self, arm: int, kind: int, trials: float) -> None:
        self.trials_since[arm, kind] += trials
        weight, mean, variance = self._unseen_change(arm, kind)
        resolution = self.trials_since[arm, kind] * mean * (1 - mean) * constants.STEP_SIZES[kind] ** 2
        # A small move can wait until there are enough trials to tell it from the last one.
        if weight == 0 or (kind and weight < 0.02 and resolution < 0.2):
            return
        slot, row = self._vacancy(arm), self.rows[arm]
        for h in range(HYPOTHESES):
            row[WEIGHT + h] *= 1 - weight
        self._set(arm, slot, weight, mean, variance)
        for other in range(KINDS):
            row[CHANGES + other * HYPOTHESES + slot] = (other == kind) / (1 - weight)
        self.marks[arm, kind], self.trials_since[arm, kind] = self.clock[kind], 0.0

    def _set(self, arm: int, slot: int, weight: float, mean: float, variance: float) -> None:
        row, trials = self.rows[arm], max(mean * (1 - mean) / variance - 1, 2 * SMALLEST_SHAPE)
        row[WEIGHT + slot], row[MEAN + slot], row[VARIANCE + slot] = weight, mean, variance
        row[WINS + slot] = mean * trials - self.prior_wins
        row[LOSSES + slot] = (1 - mean) * trials - self.prior_losses

    def _count_changes(self, arm: int, traffic: float) -> None:
        """Each hypothesis carries how many more changes it implies than the arm's average one."""
        row, large = self.rows[arm], 0.0
        for kind in range(KINDS):
            run, news = CHANGES + kind * HYPOTHESES, 0.0
            for h in range(HYPOTHESES):
                news += row[WEIGHT + h] * row[run + h]
            for h in range(HYPOTHESES):
                row[run + h] -= news
            self.seen[kind] += traffic * news
            large += traffic * news * (kind < 2)
        # When one arm changes, the others may have changed with it.
        for kind in range(KINDS):
            self.clock[kind] += constants.CONTAGION[kind] * large
            self.marks[arm, kind] += constants.CONTAGION[kind] * large

    @outlined
    def _vacancy(self, arm: int) -> int:
        """Free a slot, if need be by merging the two hypotheses that differ least."""
        row, scratch = self.rows[arm], self.scratch
        for h in range(HYPOTHESES):
            if row[WEIGHT + h] < NEGLIGIBLE:
                return h
        for h in range(HYPOTHESES):
            # The fourth root keeps young, unlikely hypotheses apart: they are the ones that detect a change.
            precision, importance = 1 / row[VARIANCE + h], math.sqrt(math.sqrt(row[WEIGHT + h]))
            scratch[FIRST + h], scratch[SECOND + h] = precision, importance
        # A cost's bits order as it does. With the pair in the last eight, one vectorised minimum finds both.
        cheapest = 2**63 - 1
        for one in range(1, HYPOTHESES):
            for h in range(HYPOTHESES):
                square = (row[MEAN + one] - row[MEAN + h]) ** 2
                divergence = (square + row[VARIANCE + one]) * scratch[FIRST + h]
                divergence += (square + row[VARIANCE + h]) * scratch[FIRST + one]
                cost = min(scratch[SECOND + one], scratch[SECOND + h]) * abs(divergence - 2)
                key = int(np.float64(cost).view(np.int64)) & ~255 | one << 4 | h
                cheapest = min(cheapest, key if h != one else 2**63 - 1)
        self._merge(arm, cheapest >> 4 & 15, cheapest & 15)
        return cheapest & 15

    def _merge(self, arm: int, kept: int, freed: int) -> None:
        row = self.rows[arm]
        weight = row[WEIGHT + kept] + row[WEIGHT + freed]
        part, distance = row[WEIGHT + freed] / weight, row[MEAN + freed] - row[MEAN + kept]
        variance = (1 - part) * (row[VARIANCE + kept] + part * distance**2) + part * row[VARIANCE + freed]
        self._set(arm, kept, weight, row[MEAN + kept] + part * distance, variance)
        for run in range(CHANGES, ROW, HYPOTHESES):
            row[run + kept] += part * (row[run + freed] - row[run + kept])


@kernel
def _prospect(
    mean: float, variance: float, lead: float, doubt: float, freshness: float
) -> tuple[float, float]:
    pace = variance / (mean * (1 - mean))  # one over the trials behind the hypothesis
    gain = expected_excess(separation(mean, lead), math.sqrt(pace / 4 + doubt))
    return gain * (1 + freshness * pace), pace
