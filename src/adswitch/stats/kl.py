"""The Kullback-Leibler divergence between two coins."""

import math

from adswitch.compiled import kernel


@kernel
def kl(p: float, q: float) -> float:
    """p ln(p/q) + (1-p) ln((1-p)/(1-q)), with 0 ln 0 = 0. Infinite where q rules out what p allows.

    >>> round(kl(1 / 3, 1 / 2), 6), kl(0, 0), kl(0.5, 1)
    (0.056633, 0.0, inf)
    """
    if (q <= 0 < p) or (p < 1 <= q):
        return math.inf
    heads = p * math.log(p / q) if p > 0 else 0.0
    tails = (1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0
    return max(heads + tails, 0.0)
