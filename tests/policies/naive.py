"""The baselines' rules, transcribed with no thought for speed."""

import math

import numpy as np
from scipy.special import rel_entr, xlogy


def indices(pulls, means, levels):
    """klUCB indices as -ln(1 - q), by bisection. Unpulled arms come above those with a mean of 1."""
    pulls, means, levels = np.broadcast_arrays(pulls, means, levels)
    with np.errstate(all="ignore"):
        low, high = -np.log1p(-means), (levels / pulls + 1) / (1 - means)
        for _ in range(70):
            middle = (low + high) / 2
            divergence = (
                rel_entr(means, -np.expm1(-middle)) + xlogy(1 - means, 1 - means) + (1 - means) * middle
            )
            inside = pulls * divergence <= levels
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return np.where(pulls == 0, 2e300, np.where(means >= 1, 1e300, low))


def assert_largest(chosen, evidence):
    """`evidence` has, for each choice, each arm's pulls, mean and level."""
    heights = indices(*np.array(evidence, float).reshape(len(chosen), -1, 3).transpose(2, 0, 1))
    np.testing.assert_allclose(heights[np.arange(len(chosen)), chosen], heights.max(axis=1), 1e-7, 1e-7)


def mean_of(total, weight, waits):
    return total / (weight + waits) if weight else 0.0


def glr_gain(rewards):
    def kl(p, q):
        return rel_entr(p, q) + rel_entr(np.maximum(1 - p, 0), 1 - q)

    count, sums = len(rewards), np.cumsum(rewards)
    heads, mean = np.arange(1, count), sums[-1] / count
    before, after = sums[:-1] / heads, (sums[-1] - sums[:-1]) / (count - heads)
    return (heads * kl(before, mean) + (count - heads) * kl(after, mean)).max(initial=0)


def glr_fires(rewards, delta):
    return glr_gain(rewards) > math.log(len(rewards) ** 1.5 / delta)


def halves_differ(rewards, window, threshold):
    last, half = rewards[-window:], window // 2
    return len(last) == window and abs(sum(last[:half]) - sum(last[half:])) > threshold


def cusum_fires(rewards, warmup, epsilon, threshold):
    mean, rise, fall = sum(rewards[:warmup]) / warmup, 0, 0
    for reward in rewards[warmup:]:
        rise, fall = max(0, rise + (reward - mean) - epsilon), max(0, fall - (reward - mean) - epsilon)
    return rise > threshold or fall > threshold
