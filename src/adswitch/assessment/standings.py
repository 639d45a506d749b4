"""Where each arm stands now: its chance of being best, and what it would earn from the same visitors.

Each arm is measured against the busiest one, in the periods that the two shared since their gap last moved.
Gaps are in log odds.
"""

from dataclasses import dataclass

import numpy as np

from adswitch.assessment.counts import Counts
from adswitch.assessment.level import level_now
from adswitch.stats.contrast import randomised_contrast
from adswitch.stats.noise import Floats, Mask, log_sum
from adswitch.stats.rates import Rate, Z

GAP_VARIANCE = 0.25  # of a gap that nothing is known about
MOVES = 0.3  # the prior number of gaps that have moved, over all arms
SURELY_MOVED = 0.99
# How far apart arms may be. Where they seem alike, a small spread is likely, and a lead is taken for luck.
SPREADS = np.array([0.02, 0.05, 0.12, 0.3, 0.75, 1.8])
MOST_CONTENDERS = 12  # whose distributions set the points of the integral


@dataclass(frozen=True)
class Standings:
    """`leader` is None only while no arm has earned a reward against a rival."""

    leader: int | None
    chances: list[float]
    estimates: list[Rate]


def standings(counts: Counts, contenders: Mask) -> Standings:
    """Only `contenders` have a chance of being best."""
    trials, rewards = (x * counts.worth for x in counts.comparable)
    traffic = trials.sum(axis=0)
    seen = traffic.any(axis=0)
    if not rewards.any() or not (seen & contenders).any():
        unknown = [Rate(None, 0.0, 1.0)] * len(seen)
        return Standings(None, (contenders / (contenders.sum() or 1)).tolist(), unknown)
    so_far = traffic.sum(axis=1).cumsum()
    lately = traffic[so_far >= 0.75 * so_far[-1]].sum(axis=0) + 1e-9 * traffic.sum(axis=0)
    reference = int(np.argmax(lately * contenders))

    starts, weights = _since_last_move(trials, rewards, reference)
    gaps, variances, shared = _gaps(trials, rewards, reference, starts)
    # The reference's own error is common to all gaps. With it set apart, the arms are independent.
    common = shared[0].min()
    own = variances + shared - common
    own[:, reference] = common
    chances = np.zeros(len(seen))
    chances[contenders] = _chances_best(
        *_shrunk(gaps[:, contenders], own[:, contenders]), weights[:, contenders]
    )

    gap = (weights * gaps).sum(axis=0)
    since = np.where(weights[1] > 0.5, starts[1], starts[0])
    # When its gap to the busiest rival moved, it may be the reference that did.
    since[reference] = since[np.argmax(traffic.sum(axis=0) * (np.arange(len(seen)) != reference))]
    rate, doubt = _reference_now(counts, reference, gap, since)
    variance = (weights * (variances - shared + (gaps - gap) ** 2)).sum(axis=0)
    variance += np.maximum(doubt, (weights * shared).sum(axis=0))
    variance[reference] = doubt
    odds = np.log(rate / (1 - rate)) + gap + Z * np.sqrt(variance) * np.array([[0], [-1], [1]])
    rates = ((1 + np.tanh(odds / 2)) / 2).T.tolist()
    estimates = [
        Rate(*three) if shown else Rate(None, 0.0, 1.0) for three, shown in zip(rates, seen, strict=True)
    ]
    return Standings(
        int(np.argmax(chances * seen + 1e-300 * (seen & contenders))), chances.tolist(), estimates
    )


def _reference_now(counts: Counts, reference: int, gaps: Floats, starts: Floats) -> tuple[float, float]:
    """Its rate, and the variance of its log odds. Each arm tells of the level while its gap holds."""
    held = counts.worth * (np.arange(len(counts.worth))[:, None] >= np.maximum(starts, starts[reference]))
    rewards = counts.rewards.sum(axis=0) * held
    trials = counts.trials.sum(axis=0) * held * (1 if counts.maturity is None else counts.maturity)
    wins, flips = (
        rewards[:, reference].sum() + 0.5,
        max(trials[:, reference].sum(), rewards[:, reference].sum()) + 1,
    )
    odds = np.exp(gaps)
    alike = trials @ (
        odds / (1 + wins / flips * (odds - 1))
    )  # the reference's trials that would earn as much
    rate, known = level_now(alike, rewards.sum(axis=1))
    borrowed = max(1 - flips / (alike.sum() + 1), 0)
    return rate, 1 / (known * rate * (1 - rate)) + borrowed * (1 / wins + 1 / (flips - wins))


def _since_last_move(trials: Floats, rewards: Floats, reference: int) -> tuple[Floats, Floats]:
    """For each arm, two periods in which its present gap may have begun, and their probabilities."""
    _, count, arms = trials.shape
    contrast = randomised_contrast(trials, rewards, reference, list(range(arms)), centred=True)
    score, information = (
        x[:, 0, ::-1].cumsum(axis=1)[:, ::-1] for x in (contrast.score, contrast.information)
    )
    traffic = trials.sum(axis=(0, 2))
    log_prior = np.log(MOVES / arms * traffic / traffic.sum() + 1e-300)

    def fit(score: Floats, information: Floats) -> Floats:
        return (
            np.asarray(score**2 / (information + 1 / GAP_VARIANCE) - np.log1p(information * GAP_VARIANCE)) / 2
        )

    start, cut, moved = np.zeros(arms, np.intp), np.zeros(arms, np.intp), np.zeros(arms)
    unsure = np.arange(arms)
    while len(unsure):
        after, known = score[unsure], information[unsure]
        whole, all_known = (x[unsure, start[unsure]][:, None] for x in (score, information))
        gain = (
            fit(whole - after, np.maximum(all_known - known, 0)) + fit(after, known) - fit(whole, all_known)
        )
        log_odds = np.where(np.arange(count) > start[unsure, None], gain + log_prior, -1e3)
        cut[unsure] = np.maximum(log_odds.argmax(axis=1), start[unsure])
        moved[unsure] = (1 + np.tanh(log_sum(log_odds, axis=1) / 2)) / 2
        unsure = unsure[moved[unsure] > SURELY_MOVED]
        start[unsure] = cut[unsure]
    return np.array([start, cut]), np.array([1 - moved, moved])


def _gaps(trials: Floats, rewards: Floats, reference: int, starts: Floats) -> tuple[Floats, Floats, Floats]:
    """Each arm's gap from each of its `starts` on, and the arm's and the reference's part of its variance."""
    theirs, their_rewards = trials[..., reference, None], rewards[..., reference, None]
    # Mantel and Haenszel's weights, which are the same for both arms, so that a shared level cancels.
    weight = trials * theirs / (trials + theirs + 1e-300)
    pooled = float(np.clip(rewards.sum() / trials.sum(), 1e-9, 1 - 1e-9))
    prior = 0.5 / min(pooled, 1 - pooled)  # trials

    def since(values: Floats) -> Floats:
        return np.take_along_axis(
            values.sum(axis=0)[::-1].cumsum(axis=0)[::-1], starts.astype(np.intp), axis=0
        )

    total = since(weight)
    apart = ~weight.any(axis=(0, 1))  # Never shown side by side: all that there is to go by is their totals.
    sides = []
    for shown, earned in ((trials, rewards), (theirs, their_rewards)):
        part = weight / (shown + 1e-300)
        scale = total / (since(weight * part) + 1e-300)
        flips = np.where(apart, shown.sum(axis=(0, 1)), scale * total) + prior
        wins = np.where(apart, earned.sum(axis=(0, 1)), scale * since(part * earned)) + prior * pooled
        losses = np.maximum(flips - wins, 0.5)
        sides.append((np.log(wins / losses), 1 / wins + 1 / losses))
    (own, own_variance), (other, other_variance) = sides
    return own - other, own_variance + GAP_VARIANCE * apart, other_variance


def _shrunk(means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The posterior means and variances of arms that were drawn with one of the SPREADS."""
    spreads = SPREADS[:, None, None] ** 2
    precision = 1 / (spreads + variances[:1])
    centre = (precision * means[:1]).sum(axis=2, keepdims=True) / precision.sum(axis=2, keepdims=True)
    fits = (np.log(precision) - precision * (means[:1] - centre) ** 2).sum(axis=(1, 2))
    fits = (fits - np.log(precision.sum(axis=(1, 2)))) / 2
    posterior = np.exp(fits - log_sum(fits, axis=0))[:, None, None]
    kept = spreads / (spreads + variances)
    return (posterior * (centre + kept * (means - centre))).sum(axis=0), (posterior * kept * variances).sum(
        axis=0
    )


def _chances_best(means: Floats, variances: Floats, weights: Floats) -> Floats:
    """For independent arms, each a mixture of normal distributions, as arrays [component, arm]."""
    deviations = np.sqrt(variances)
    top = np.argsort(-(means[0] + 2 * deviations[0]))[:MOST_CONTENDERS]
    top = np.append(top, np.argmax(means[0] - 2 * deviations[0]))
    points = np.unique(means[:, top, None] + deviations[:, top, None] * np.linspace(-5, 5, 41))
    z = (points[:, None, None] - means) / deviations
    normal = (1 + np.tanh(0.79788456 * z * (1 + 0.044715 * z * z))) / 2  # within 0.0002 of the true curve
    below = np.vstack([np.zeros(means.shape[1]), (weights * normal).sum(axis=1), np.ones(means.shape[1])])
    logs = np.log(np.maximum((below[1:] + below[:-1]) / 2, 1e-300))
    chances = (np.diff(below, axis=0).clip(0) * np.exp(logs.sum(axis=1, keepdims=True) - logs)).sum(axis=0)
    return np.asarray(chances / chances.sum())
