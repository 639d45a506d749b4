"""What an assessment starts from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from adswitch.stats.amounts import Coins
from adswitch.stats.contrast import noisy_contrast
from adswitch.stats.noise import Floats

# The noise between periods is measured between the busiest arm and this many of the next.
NOISE_RIVALS = 5


@dataclass(frozen=True, eq=False)
class Counts:
    """Trials and rewards [group, period, arm]. Within a group and a period, the arms met like visitors.

    Attributes:
        randomised: Whether chance alone gave each trial its arm. If not, rates are taken to be noisy.
        maturity: The share of the reward that has had time to come, [period, arm]. None if all has.
        coins: What the counts stand for, if the rewards were amounts.
    """

    trials: Floats
    rewards: Floats
    randomised: bool
    maturity: Floats | None = None
    coins: Coins | None = None

    @property
    def flips(self) -> float:
        """How many of these trials stand for one view."""
        return self.coins.flips if self.coins else 1.0

    def of_groups(self, groups: list[int]) -> Self:
        return replace(self, trials=self.trials[groups], rewards=self.rewards[groups])

    def as_flips(self, coins: Coins) -> Self:
        """For counts whose rewards are amounts."""
        trials = self.trials * coins.flips
        return replace(
            self, trials=trials, rewards=np.minimum(self.rewards / coins.size, trials), coins=coins
        )

    @cached_property
    def comparable(self) -> tuple[Floats, Floats]:
        """The trials and rewards, with an arm's trials marked down where its rewards lag the others'."""
        if self.maturity is None:
            return self.trials, self.rewards
        pace = (self.maturity + 1e-9) / (self.maturity.max(axis=1, keepdims=True) + 1e-9)
        return np.maximum(self.trials * pace, self.rewards), self.rewards

    @cached_property
    def worth(self) -> Floats:
        """The part of its face value that each count is worth as coin flips, given the noise between periods.

        Without this, a million impressions would make each day's swing look like a change.
        """
        if self.randomised:
            return np.ones(self.trials.shape[1:])
        trials, rewards = (x.sum(axis=0) for x in self.comparable)
        busiest, *rivals = np.argsort(-trials.sum(axis=0))[: 1 + NOISE_RIVALS]
        pairs = (noisy_contrast(*(x[:, [busiest, rival]] for x in (trials, rewards))) for rival in rivals)
        noise = min((pair.noise for pair in pairs if pair), default=0.0)
        rate = rewards.sum(axis=1, keepdims=True) / np.maximum(trials.sum(axis=1, keepdims=True), 1)
        return np.asarray(1 / (1 + trials * rate * (1 - rate) * noise**2 / 2))
