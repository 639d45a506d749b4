"""How many coin flips one reward is worth: one that varies less than a click says more."""

import numpy as np

from adswitch.compiled import FloatCube, Floats, State
from adswitch.policies.tracker.model import Model

MEMORY = 10_000.0  # trials
MOST_WORTH = 25.0


class Steadiness(State):
    trials: Floats
    totals: Floats
    softness: Floats  # the sum of r (1 − r), by which the spread falls short of a coin's; 0 for clicks
    worth: Floats

    def __init__(self, arms: int) -> None:
        self.trials, self.totals, self.softness = np.zeros((3, arms))
        self.worth = np.ones(arms)

    def note(self, arm: int, reward: float) -> float:
        """Returns what the reward adds to the arm's wins."""
        self.softness[arm] += reward * (1 - reward)
        return reward

    def note_period(self, periods: FloatCube, period: int) -> None:
        for arm in range(len(self.worth)):
            self.softness[arm] += periods[1, period, arm] - periods[2, period, arm]

    def appraise(self, model: Model) -> None:
        pass

    def review(self, trials: Floats, totals: Floats) -> None:
        for arm in range(len(trials)):
            if trials[arm]:
                count, total = self.trials[arm] + trials[arm], self.totals[arm] + totals[arm]
                # The 1 allows for an extreme reward that has not come yet.
                coin = 1 + total * (1 - total / count)
                self.worth[arm] = min(coin / max(coin - self.softness[arm], 1.0), MOST_WORTH)
                kept = min(MEMORY / count, 1.0)
                self.trials[arm], self.totals[arm] = count * kept, total * kept
                self.softness[arm] *= kept
