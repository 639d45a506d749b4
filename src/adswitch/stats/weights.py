"""The shares of the pulls that tell the best coin soonest (Garivier and Kaufmann, COLT 2016).

Rival a gets x_a pulls for each of the leader's. With m_a the pooled mean of the two, the best x make
kl(leader, m_a) + x_a kl(a, m_a) the same for all rivals, and Σ kl(leader, m_a) / kl(a, m_a) = 1. The paper
nests two bisections. Newton's method on all equations at once needs a few passes over the arms.
"""

import math

import numpy as np

from adswitch.compiled import Floats, State, kernel, outlined

SETTLED = 1e-7  # After a relative step this small, the error is that of rounding.
MOST_STEPS = 100
LARGEST_RATIO = 2.0  # No rival needs more than e - 1.
SERIES = tuple((-1) ** power / (power * (power - 1)) for power in range(11, 1, -1))


@kernel
def _excess(rise: float) -> float:
    """(1 + rise) ln(1 + rise) - rise, whose terms cancel near 0."""
    if abs(rise) > 1 / 16:
        return (1 + rise) * math.log(max(1 + rise, 1e-300)) - rise
    total = 0.0
    for coefficient in SERIES:
        total = total * rise + coefficient
    return total * rise * rise


class Weights(State):
    """Set `means`, name a leader that is strictly best, and `improve` until the steps are small enough."""

    means: Floats
    leader: int
    ratios: Floats  # x, which is 1 for the leader; the last solution is the next one's first guess
    total: float  # of the ratios
    evidence: float  # that each pull of the leader brings against every rival
    odds: Floats  # kl(leader, m_a) / kl(a, m_a)
    worth: Floats  # 1 / kl(a, m_a)

    def __init__(self, arms: int) -> None:
        self.means, self.odds, self.worth = np.zeros((3, arms))
        self.ratios = np.ones(arms)

    def lead_with(self, leader: int) -> None:
        self.ratios[self.leader] = self.ratios[leader]
        self.leader, self.ratios[leader] = leader, 1.0

    @outlined
    def improve(self) -> float:
        """Take one step, and return the largest relative change of a ratio."""
        self._balance()
        step, total = 0.0, 1.0
        for arm in range(len(self.means)):
            if arm != self.leader:
                ratio, odds, target = self.ratios[arm], self.odds[arm], self.evidence * self.worth[arm]
                # From far above, the tangent overshoots 0.
                lowest = ratio * min(target / (odds + ratio), 1.0) / 2
                self.ratios[arm] = min(max(target - odds, lowest), LARGEST_RATIO)
                step = max(step, abs(target - odds - ratio) / ratio)
                total += self.ratios[arm]
        self.total = total
        return step

    def settle(self) -> None:
        for _ in range(MOST_STEPS):
            if self.improve() < SETTLED:
                break

    def _balance(self) -> None:
        """Find the evidence at which the odds, followed along their tangents, sum to 1."""
        best = self.means[self.leader]
        odds_sum, offset, slope = 0.0, 0.0, 0.0
        for arm in range(len(self.means)):
            if arm != self.leader:
                ratio = self.ratios[arm]
                shrink = 1 / (1 + ratio)
                above = (best - self.means[arm]) * shrink
                heads, tails = self.means[arm] + above, 1 - best + above * ratio
                up, down = above / heads, above / tails
                worth = 1 / (heads * _excess(-up) + tails * _excess(down))
                odds = worth * (heads * _excess(up * ratio) + tails * _excess(-down * ratio))
                self.odds[arm], self.worth[arm] = odds, worth
                tangent = above * down / heads * worth * shrink * (odds + ratio)
                odds_sum += odds
                offset += tangent * (odds + ratio)
                slope += tangent * worth
        # The root of the sum is nearly linear in the evidence.
        shortfall = 2 * (math.sqrt(odds_sum) - odds_sum)
        self.evidence = max(offset + shortfall, offset / (2 + 2 * odds_sum)) / slope
