"""The traffic split: the policy's own, plus enough for undecided rivals to get an answer."""

import math
from dataclasses import dataclass, field

import numpy as np

from adswitch.assessment.assess import ERROR_RATE
from adswitch.assessment.counts import Counts
from adswitch.stats.betting import run_bets
from adswitch.stats.contrast import noisy_contrast, randomised_contrast
from adswitch.stats.noise import Floats
from adswitch.stats.verdict import threshold

# This much is spread evenly. Without it, a beaten arm that overtakes during a shared swing would go unseen.
EVEN = 0.022
# An undecided rival's traffic beside the leader's. With n of them each gets 1 / √n of it, which is the
# quickest way to compare several arms with one.
RIVAL_WEIGHT = 0.18
AFTER_A_TURN = 1.0  # The same once the leader has been shown to be behind, or its lead has come into doubt.
# In log evidence: how far past the threshold a lead is pursued, and how far it may fall before it is tested.
MARGIN = 0.05
SUSPICION = 2.2
# A rival that is known to be within about this much of the leader, in log odds, gets as much traffic.
TIE = 0.04


def raised(chances: list[float], lead: int, floors: list[float] | None) -> list[float]:
    """The chances with the even share, and with `floors` beside the one at the position `lead`."""
    top, even = chances[lead], EVEN / len(chances)
    if floors:
        chances = [
            own if own > top * floor else top * floor for own, floor in zip(chances, floors, strict=True)
        ]
    scale = (1 - EVEN) / sum(chances)
    return [scale * own + even for own in chances]


@dataclass(eq=False)
class Confirmation:
    """What the rivals of any leader need, as of one moment.

    Attributes:
        counts: The evidence so far.
        awaited: Each arm's views whose rewards have yet to come.
        span: How many decisions the split will hold for.
    """

    counts: Counts
    awaited: Floats
    span: float
    error_rate: float = ERROR_RATE
    _needs: dict[int, tuple[Floats, Floats, float]] = field(default_factory=dict)

    def split(self, arms: list[int], chances: Floats) -> Floats:
        """Adjust the policy's `chances` for these `arms`."""
        lead = int(chances.argmax())
        return np.array(raised(chances.tolist(), lead, self.floors(arms, arms[lead])))

    def floors(self, arms: list[int], leader: int) -> list[float]:
        """The least traffic for each of these arms, where the leader's is 1."""
        if leader not in self._needs:
            self._needs[leader] = self._find_needs(leader)
        views, ties, weight = self._needs[leader]
        views, ties = views[arms], ties[arms]
        usual = weight / math.sqrt(np.count_nonzero(views) or 1)
        return list(np.maximum(np.minimum(views / self.span, usual), ties).tolist())

    def _find_needs(self, leader: int) -> tuple[Floats, Floats, float]:
        """How many views would show each arm behind `leader`, how nearly they are level, and its weight."""
        trials, rewards = self.counts.comparable
        arms = trials.shape[2]
        rivals = [arm for arm in range(arms) if arm != leader]
        goal = threshold(arms, self.error_rate, self.counts.randomised) * math.exp(MARGIN)
        if self.counts.randomised:
            contrasts = [(rivals, randomised_contrast(trials, rewards, leader, rivals))]
        else:
            trials, rewards = trials.sum(axis=0), rewards.sum(axis=0)
            pairs = (
                (rival, noisy_contrast(*(x[:, [leader, rival]] for x in (trials, rewards))))
                for rival in rivals
            )
            contrasts = [([rival], pair) for rival, pair in pairs if pair]
        lacking, gaps = np.full(arms, math.log(goal)), np.full(arms, 0.5)
        weight = RIVAL_WEIGHT
        for compared, contrast in contrasts if trials.size else ():
            bets = run_bets(contrast, goal)
            doubted = (bets.falls > SUSPICION) * np.minimum(bets.falls, bets.lacking)
            lacking[compared] = np.where(bets.leads[:, -1] == 1, doubted, bets.lacking)
            gaps[compared] = bets.gaps
            weight = AFTER_A_TURN if (bets.leads == -1).any() or doubted.any() else weight
        lacking[leader] = 0
        rate = (rewards[..., leader].sum() + 0.5) / (trials[..., leader].sum() + 1)
        # A view brings this much evidence on average, and luck may call for twice the average number.
        views = 2 * lacking / (self.counts.flips * rate * (1 - rate) * gaps**2 / 2)
        return np.maximum(views - self.awaited, 0), (lacking > 0) / (1 + (gaps / TIE) ** 6), weight
