"""What the theory promises, as functions.

T is `horizon`, K `arms`, n `pulls`, δ `delta` and L `changes`. σ² is `variance`, the sub-Gaussian parameter
of a reward: 1/4 is sharp for rewards from 0 to 1. `means` lists each arm's mean, Δ is an arm's gap to the
best mean μ*, sums run over the arms with a gap, and kl is the divergence between two coins. Regret is
pseudo-regret, and a `rate` is a bound whose constant factor is not known.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq

from adswitch import checks
from adswitch.policies.stationary.explore_then_exploit import ExploreThenExploit
from adswitch.simulation.identification import steady_means
from adswitch.simulation.scenario import Scenario
from adswitch.stats import sample_sizes
from adswitch.stats.kl import kl
from adswitch.stats.radius import radius
from adswitch.stats.weights import Weights


def subgaussian_tail(deviation: float, variance: float) -> float:
    """exp(−deviation² / 2σ²), the most that P(X ≥ `deviation`) can be."""
    deviation = checks.number("deviation", deviation, 0)
    return math.exp(-deviation * deviation / (2 * checks.positive("variance", variance)))


def hoeffding_tail(deviation: float, pulls: int, variance: float = 0.25) -> float:
    """exp(−n deviation² / 2σ²), the largest chance that a sample mean is that far above the true one."""
    return subgaussian_tail(deviation, checks.positive("variance", variance) / checks.whole("pulls", pulls))


def confidence_radius(pulls: int, horizon: int, variance: float = 0.25) -> float:
    """√(8σ² ln T / n), as in `ucb`. It fails with probability at most 2 / T⁴.

    >>> round(confidence_radius(100, 10_000), 6)
    0.429193
    """
    return radius(checks.whole("pulls", pulls), _log(horizon), checks.positive("variance", variance))


def hoeffding_interval(
    mean: float, pulls: int, delta: float = 0.05, variance: float = 0.25
) -> tuple[float, float]:
    """mean ± √(2σ² ln(2/δ) / n). It misses with probability at most δ, if n was fixed in advance."""
    mean = checks.number("mean", mean, 0, 1)
    width = math.sqrt(2 * checks.positive("variance", variance) * _level(pulls, delta))
    return max(mean - width, 0.0), min(mean + width, 1.0)


def kl_interval(mean: float, pulls: int, delta: float = 0.05) -> tuple[float, float]:
    """All q with n kl(mean, q) ≤ ln(2/δ): the same promise, and far narrower near 0 and 1.

    >>> [round(end, 4) for end in kl_interval(0.01, 10_000)]
    [0.0075, 0.0129]
    """
    mean, level = checks.number("mean", mean, 0, 1), _level(pulls, delta)

    def end(limit: float) -> float:
        if kl(mean, limit) <= level:
            return limit
        return float(brentq(lambda q: min(kl(mean, q), 2 * level) - level, mean, limit, xtol=1e-18))

    return end(0.0), end(1.0)


def follow_the_leader_regret(means: ArrayLike) -> float:
    """Δ + 2/Δ, for two arms at any horizon."""
    if len(steady_means(means)) != 2:
        raise ValueError("the bound of follow-the-leader is for two arms")
    return sum(gap + 2 / gap for gap in _gaps(means))


def explore_then_exploit_regret(
    arms: int, horizon: int, pulls: int | None = None, variance: float = 0.25
) -> float:
    """Kn + 2T √(8σ² ln T / n) + 2/T² for any means, by default with the n that the policy takes."""
    pulls = ExploreThenExploit(_arms(arms), horizon=horizon, pulls=pulls, variance=variance).pulls
    return arms * pulls + 2 * confidence_radius(pulls, horizon, variance) * horizon + 2 / horizon**2


def successive_elimination_regret(means: ArrayLike, horizon: int, variance: float = 0.25) -> float:
    """Σ (128σ² ln T / Δ + Δ) + 2/T."""
    return _logarithmic_regret(128, means, horizon, variance)


def ucb_regret(means: ArrayLike, horizon: int, variance: float = 0.25) -> float:
    """Σ (32σ² ln T / Δ + Δ) + 2/T."""
    return _logarithmic_regret(32, means, horizon, variance)


def lai_robbins(means: ArrayLike, horizon: int | None = None) -> float:
    """ln T Σ Δ / kl(μ, μ*), or the sum alone without a horizon.

    It is the least regret on clicks as T grows, which `klucb` and `thompson` reach in the limit.

    >>> round(lai_robbins([1 / 3, 1 / 2]), 2)
    2.94
    """
    listed = steady_means(means).tolist()
    best = max(listed)
    # Rounding can hide a tiny divergence; Pinsker's inequality cannot.
    terms = ((best - mean) / max(kl(mean, best), 2 * (best - mean) ** 2) for mean in listed if mean < best)
    return float(sum(terms)) * (1 if horizon is None else _log(horizon))


def adswitch_rate(horizon: int, changes: int) -> float:
    """ln T √((L + 1) T)."""
    return _log(horizon) * math.sqrt((checks.whole("changes", changes, 0) + 1) * horizon)


def adswitch_k_rate(arms: int, horizon: int, changes: int) -> float:
    """√(K (L + 1) T ln T)."""
    return adswitch_rate(horizon, changes) * math.sqrt(_arms(arms) / _log(horizon))


def drift_rate(arms: int, horizon: int, variation: float) -> float:
    """(KV)^(1/3) T^(2/3) + √(KT): that of `adswitch-k` for the variation V, without logarithms."""
    arms, horizon = _arms(arms), checks.whole("horizon", horizon)
    return math.cbrt(arms * checks.number("variation", variation, 0) * horizon**2) + math.sqrt(arms * horizon)


def change_count(means: Scenario | ArrayLike) -> int:
    """L, the rounds in which a mean moves, of a scenario or of a table with each round's means."""
    return _scenario(means).change_count


def variation(means: Scenario | ArrayLike) -> float:
    """V, the sum of each round's largest move of a mean, of a scenario or of such a table."""
    return _scenario(means).variation


def naive_pulls(arms: int, epsilon: float, delta: float = 0.05, variance: float = 0.25) -> int:
    """The whole schedule of `naive`, over all arms."""
    variance = checks.positive("variance", variance, high=1e6)
    return sample_sizes.total_pulls(sample_sizes.naive_phases(*_goal(arms, epsilon, delta), variance))


def median_elimination_pulls(arms: int, epsilon: float, delta: float = 0.05) -> int:
    """The whole schedule of `median-elimination`, over all arms."""
    return sample_sizes.total_pulls(sample_sizes.median_elimination_phases(*_goal(arms, epsilon, delta)))


def optimal_weights(means: ArrayLike) -> NDArray[np.float64]:
    """The shares of the pulls that find the best arm soonest. Arms tied for the best share all equally.

    >>> optimal_weights([0.5, 0.45, 0.43, 0.4]).round(3)
    array([0.417, 0.39 , 0.136, 0.057])
    """
    return _optimum(means)[0]


def characteristic_time(means: ArrayLike) -> float:
    """T*: as δ falls, the best method needs T* ln(1/δ) pulls. Infinite if the best mean is tied."""
    return _optimum(means)[1]


def fewest_pulls(means: ArrayLike, delta: float = 0.05) -> float:
    """T* kl(δ, 1 − δ). No method that keeps δ at all click rates needs fewer pulls on average."""
    delta = checks.fraction("delta", delta)
    evidence = (1 - 2 * delta) * (math.log1p(-delta) - math.log(delta))
    return characteristic_time(means) * evidence if delta < 0.5 else 0.0


def _optimum(means: ArrayLike) -> tuple[NDArray[np.float64], float]:
    listed = steady_means(means)
    leaders = listed == listed.max()
    if leaders.sum() > 1 or len(listed) == 1:
        return leaders / leaders.sum(), math.inf if len(listed) > 1 else 0.0
    weights = Weights(len(listed))
    weights.means = listed
    weights.lead_with(int(listed.argmax()))
    weights.settle()
    return weights.ratios / weights.total, weights.total / weights.evidence


def _logarithmic_regret(factor: float, means: ArrayLike, horizon: int, variance: float) -> float:
    scale = factor * checks.positive("variance", variance) * _log(horizon)
    return sum(scale / gap + gap for gap in _gaps(means)) + 2 / horizon


def _gaps(means: ArrayLike) -> list[float]:
    listed = steady_means(means)
    return [float(gap) for gap in listed.max() - listed if gap > 0]


def _scenario(means: Scenario | ArrayLike) -> Scenario:
    if isinstance(means, Scenario):
        return means
    rounds = len(np.atleast_2d(means))
    return Scenario(means, np.arange(rounds), rounds)


def _goal(arms: int, epsilon: float, delta: float) -> tuple[int, float, float]:
    return _arms(arms), sample_sizes.checked_epsilon("epsilon", epsilon), checks.fraction("delta", delta)


def _level(pulls: int, delta: float) -> float:
    return (math.log(2) - math.log(checks.fraction("delta", delta))) / checks.whole("pulls", pulls)


def _arms(arms: int) -> int:
    return checks.whole("the number of arms", arms, high=checks.MOST_ARMS)


def _log(horizon: int) -> float:
    return math.log(checks.whole("horizon", horizon, low=2))
