"""The two-sided cumulative sum test of CUSUM-UCB (Liu, Lee and Shroff 2018)."""

import numpy as np

from adswitch.compiled import Floats
from adswitch.policies.restarting import Detector


class CUSUM(Detector):
    """Fires when rewards stray from the mean of the first `warmup` by more than `threshold` in all.

    Each reward may stray by `epsilon` for free.
    """

    warmup: int
    epsilon: float
    threshold: float
    counts: Floats  # of the warm-up, as are the totals
    totals: Floats
    rises: Floats
    falls: Floats

    def __init__(self, arms: int, warmup: int, epsilon: float, threshold: float) -> None:
        self.warmup, self.epsilon, self.threshold = warmup, epsilon, threshold
        self.counts, self.totals, self.rises, self.falls = np.zeros((4, arms))

    def fires(self, arm: int, reward: float) -> bool:
        if self.counts[arm] < self.warmup:
            self.counts[arm] += 1
            self.totals[arm] += reward
            return False
        excess = reward - self.totals[arm] / self.warmup
        self.rises[arm] = rise = max(self.rises[arm] + excess - self.epsilon, 0.0)
        self.falls[arm] = fall = max(self.falls[arm] - excess - self.epsilon, 0.0)
        return bool(max(rise, fall) > self.threshold)

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.totals[arm] = self.rises[arm] = self.falls[arm] = 0.0
