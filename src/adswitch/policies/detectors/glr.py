"""The Bernoulli generalised likelihood ratio test, exact over all splits and after every reward."""

import math

import numpy as np

from adswitch.compiled import Floats, kernel, outlined
from adswitch.policies.restarting import Detector
from adswitch.stats.hull import Hulls
from adswitch.stats.kl import kl

SHORT_CHAIN = 24  # vertices; noise rarely leaves more, and so few are quicker to visit than to skip


@kernel
def split_gain(head: float, head_total: float, count: float, total: float, negligible: float) -> float:
    """The log likelihood gained by giving the first `head` rewards a mean of their own.

    A result up to `negligible` may be an upper bound.
    """
    mean, rest = total / count, count - head
    # kl(p, q) ≤ (p - q)² / (q (1 - q)), which needs no logarithm.
    bound = (head_total - head * mean) ** 2 * count / (head * rest * mean * (1 - mean))
    if bound <= negligible:
        return bound
    return head * kl(head_total / head, mean) + rest * kl((total - head_total) / rest, mean)


class GLR(Detector):
    """Fires when the best split of an arm's n rewards gains more than ln(n^1.5 / `delta`).

    More rewards never raise the likelihood of a split. So the gain grows by no more than the new rewards'
    surprise under the mean of the last test, and no test is needed until that has used up the headroom.
    """

    log_delta: float
    paths: Hulls  # of (count, total); the gain is convex, so it peaks at a vertex
    counts: Floats
    totals: Floats
    headroom: Floats
    click_surprise: Floats
    miss_surprise: Floats

    def __init__(self, arms: int, delta: float) -> None:
        self.log_delta, self.paths = math.log(delta), Hulls(arms)
        self.counts, self.totals, self.headroom, self.click_surprise, self.miss_surprise = np.zeros((5, arms))

    def fires(self, arm: int, reward: float) -> bool:
        self.counts[arm] += 1
        self.totals[arm] += reward
        self.paths.append(arm, self.counts[arm], self.totals[arm])
        self.headroom[arm] -= reward * self.click_surprise[arm] + (1 - reward) * self.miss_surprise[arm]
        if self.headroom[arm] <= 0:
            self._test(arm)
        return bool(self.headroom[arm] < 0)

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.totals[arm] = self.headroom[arm] = 0.0
        self.paths.reset(arm)

    def crowded(self) -> bool:
        return self.paths.crowded

    def make_room(self) -> None:
        self.paths.make_room()

    @outlined
    def _test(self, arm: int) -> None:
        count, total = self.counts[arm], self.totals[arm]
        mean, threshold, gain = total / count, 1.5 * math.log(count) - self.log_delta, 0.0
        if 0 < mean < 1:
            for chain in range(2 * arm, 2 * arm + 2):
                gain = max(gain, self._largest_gain(chain, count, total, threshold))
        self.headroom[arm] = threshold - gain
        self.click_surprise[arm] = -math.log(max(mean, 1e-300))
        self.miss_surprise[arm] = -math.log(max(1 - mean, 1e-300))

    def _largest_gain(self, chain: int, count: float, total: float, threshold: float) -> float:
        """An upper bound that exceeds `threshold` only if a split does."""
        vertices, last = self.paths.vertices, self.paths.sizes[chain] - 2
        largest, position, stride = 0.0, 1, 1
        while position <= last:
            x, y = vertices[chain, position, 0], vertices[chain, position, 1]
            largest = max(largest, split_gain(x, y, count, total, threshold / 2))
            # Drift without noise leaves long chains. A stretch of one lies in the triangle between its ends
            # and its first edge, drawn on, so a low gain at that third corner clears the whole stretch.
            stride = min(2 * stride, last - position) if last > SHORT_CHAIN else 1
            while stride > 1:
                slope = (vertices[chain, position + 1, 1] - y) / (vertices[chain, position + 1, 0] - x)
                far = vertices[chain, position + stride, 0]
                height = y + slope * (far - x)
                if 0 <= total - height <= count - far:
                    corner = split_gain(far, height, count, total, threshold / 2)
                    if corner <= threshold:
                        largest = max(largest, corner)
                        break
                stride >>= 1
            stride = max(stride, 1)
            position += stride
        return largest
