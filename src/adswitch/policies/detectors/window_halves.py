"""The detector of M-UCB (Cao, Wen, Kveton and Xie 2019)."""

import numpy as np

from adswitch.compiled import FloatTable, Ints
from adswitch.policies.restarting import Detector


class WindowHalves(Detector):
    """Fires when the sums of the halves of an arm's last `window` rewards differ by more than `threshold`."""

    window: int
    threshold: float
    counts: Ints
    totals: FloatTable  # arm, count modulo the window: the sum of the arm's rewards up to that count

    def __init__(self, arms: int, window: int, threshold: float) -> None:
        self.window, self.threshold = window, threshold
        self.counts, self.totals = np.zeros(arms, np.int64), np.zeros((arms, window))

    def fires(self, arm: int, reward: float) -> bool:
        self.counts[arm] += 1
        totals, slot = self.totals, self.counts[arm] % self.window
        # Negative positions count from the end of the row.
        first, middle = totals[arm, slot], totals[arm, slot - self.window // 2]
        totals[arm, slot] = last = totals[arm, slot - 1] + reward
        return bool(self.counts[arm] >= self.window and abs(last - 2 * middle + first) > self.threshold)

    def forget(self, arm: int) -> None:
        self.counts[arm], self.totals[arm, 0] = 0, 0.0
