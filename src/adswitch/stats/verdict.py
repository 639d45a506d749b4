"""Which arm is best now and when that changed, at an error rate that holds however often one looks.

The best arm leads every rival. A rival is excused if it has had no traffic lately (in the last 14 periods, or
the last tenth of the log if that is more), or if it has had under 0.2% of an even share and does not look
better. It is never excused if it was the last to lead.

A change is dated at the cut that best fits a steady deficit before and a steady lead after. Its range reaches
back until the old leader is ahead by 2.3 standard errors, and forward until the new one is.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adswitch.stats.betting import run_bets
from adswitch.stats.contrast import Contrast, noisy_contrast, randomised_contrast
from adswitch.stats.leads import Lead, find_leads
from adswitch.stats.noise import Floats, Mask

# Quiet periods are joined until they hold about this many trials per arm, so that the arms meet in them.
TRIALS_PER_ARM = 10
# "Lately" is this many periods, or a tenth of the log so far if that is more.
LATELY = 14
# An arm with less than this part of an even share of the traffic is too thin to be judged.
THIN = 0.002
# In a randomised log an arm is idle once it has had no part in this share of the latest trials.
GONE = 0.25
LARGEST_FALL = 3.0  # of the log evidence for a lead, before it lapses
MANY_ARMS = 20


@dataclass(frozen=True)
class Takeover:
    """`best` took over from `previous` between the periods `earliest` and `latest`, likeliest in `period`."""

    period: int
    earliest: int
    latest: int
    previous: int
    best: int


@dataclass(frozen=True)
class Verdict:
    """Arms and periods are indices. `best` is None when the data cannot tell yet.

    `idle` arms have had no traffic lately and `thin` ones next to none; `best` says nothing about them.
    `last_best` is the arm that was surely best most recently, and the last period in which it was.
    """

    best: int | None
    changes: tuple[Takeover, ...] = ()
    idle: tuple[int, ...] = ()
    thin: tuple[int, ...] = ()
    last_best: tuple[int, int] | None = None


def judge(
    trials: ArrayLike,
    rewards: ArrayLike,
    error_rate: float = 0.05,
    *,
    randomised: bool = False,
    running: ArrayLike | None = None,
    flips: float = 1.0,
) -> Verdict:
    """Judge the totals of consecutive periods. Each trial earns a reward in [0, 1].

    Args:
        trials, rewards: Arrays [period, arm], or [group, period, arm] to compare arms only within groups.
        error_rate: The largest chance of ever making a false claim.
        randomised: Whether chance alone gave each trial its arm. If not, rates are taken to be noisy.
        running: For each arm, whether it is on offer now. By default that is read from its traffic.
        flips: How many of the trials stand for one visitor.

    >>> verdict = judge([[9000, 9000]] * 20, [[270, 180]] * 12 + [[180, 270]] * 8)
    >>> verdict.best, verdict.changes
    (1, (Takeover(period=12, earliest=12, latest=12, previous=0, best=1),))
    """
    trials, rewards = np.asarray(trials, dtype=float), np.asarray(rewards, dtype=float)
    _check(trials, rewards, error_rate)
    if trials.ndim == 2:
        trials, rewards = trials[None], rewards[None]
    _, count, arms = trials.shape
    traffic = trials.sum(axis=(0, 2))
    busy = np.flatnonzero(traffic)
    if not len(busy):
        return Verdict(None, idle=tuple(range(arms)))
    joined = busy if randomised else (traffic.cumsum() - traffic)[busy] // (TRIALS_PER_ARM * arms * flips)
    opens = np.flatnonzero(np.diff(joined, prepend=-1))
    firsts, lasts = busy[opens], busy[np.append(opens[1:], len(busy)) - 1]
    trials, rewards = (np.add.reduceat(x, firsts, axis=1) for x in (trials, rewards))
    offered = None if running is None else np.asarray(running, dtype=bool)
    field = _Field(trials, rewards, error_rate, randomised, offered)

    leaders = field.leaders()
    led, changes = np.flatnonzero(leaders >= 0).tolist(), []
    for before, after in pairwise(led):
        previous, best = int(leaders[before]), int(leaders[after])
        if previous != best:
            period = min(max(field.took_over(best, after), before + 1), after)
            earliest = lasts[before] + 1
            changes.append(Takeover(int(firsts[period]), int(earliest), int(lasts[after]), previous, best))
    now = leaders[-1] if offered is None else field.leader_among(offered)
    known = now >= 0 and count - 1 - busy[-1] <= max(LATELY, busy[-1] - busy[0])
    return Verdict(
        best=int(now) if known else None,
        changes=tuple(changes),
        idle=tuple(np.flatnonzero(field.idle[-1]).tolist()),
        thin=tuple(np.flatnonzero(field.thin[-1]).tolist()),
        last_best=(int(leaders[led[-1]]), int(lasts[led[-1]])) if led else None,
    )


def threshold(arms: int, error_rate: float, randomised: bool) -> float:
    """The evidence that shows a lead.

    A wrong claim needs some arm to pass a true best, which bounds the error rate with the first figure. But
    it must pass all the others too, so two equal arms are the worst case, if no rival is ever excused.
    """
    return (2 if randomised else arms) / error_rate


def _check(trials: Floats, rewards: Floats, error_rate: float) -> None:
    if not 0 < error_rate < 1:
        raise ValueError(f"the error rate must lie between 0 and 1, such as 0.05, not {error_rate}")
    if trials.ndim not in (2, 3) or trials.shape != rewards.shape:
        raise ValueError(
            "trials and rewards must be arrays [period, arm] of one shape, "
            f"not {trials.shape} and {rewards.shape}"
        )
    if not (np.isfinite(trials) & (rewards >= 0) & (rewards <= trials * (1 + 1e-9))).all():
        raise ValueError("every total reward must lie between 0 and its number of trials")


class _Field:
    """All arms, with the leads between any two worked out only when they are needed."""

    def __init__(
        self, trials: Floats, rewards: Floats, error_rate: float, randomised: bool, running: Mask | None
    ) -> None:
        self.grouped, self.randomised = (trials, rewards), randomised
        self.trials, self.rewards = trials.sum(axis=0), rewards.sum(axis=0)
        count, self.arms = self.trials.shape
        self.threshold = threshold(self.arms, error_rate, randomised)
        # Short periods let the evidence for a true lead dip further by chance, and so does each rival.
        self.largest_fall = LARGEST_FALL + randomised * (1 + math.log(self.arms))
        self.found: dict[tuple[int, int], list[Lead]] = {}
        so_far = np.vstack([np.zeros(self.arms), self.trials.cumsum(axis=0)])
        if randomised:
            total = so_far.sum(axis=1)
            if running is None:
                running = so_far[-1] > so_far[np.searchsorted(total, (1 - GONE) * total[-1], "right") - 1]
            self.idle = (so_far[1:] == 0) | (~running & (so_far[:-1] == so_far[-1]))
            self.thin = ~self.idle & (self.trials < THIN * self.trials.mean()) & (count == 1)
        else:
            now = np.arange(1, count + 1)
            lately = so_far[now] - so_far[np.maximum(now - np.maximum(LATELY, now // 10), 0)]
            self.idle = lately == 0
            self.thin = ~self.idle & (lately < THIN * lately.mean(axis=1, keepdims=True))
        # Strong rivals come first, since they rule most arms out at once.
        self.order = np.argsort(-self.rewards.sum(axis=0) / (so_far[-1] + 100)).tolist()
        # Nearly every arm meets the first few, so among many arms it pays to bet on all those pairs at once.
        self.never_apart: dict[int, Mask] = {}
        for rival in self.order[:3] if randomised and self.arms > MANY_ARMS else ():
            pairs = randomised_contrast(trials, rewards, rival, list(range(self.arms)))
            self.never_apart[rival] = ~run_bets(pairs, self.threshold).leads.any(axis=1)

    def leader_among(self, running: Mask) -> int:
        """The arm that is now surely ahead of every other one that is running, or -1."""
        arms = [arm for arm in self.order if running[arm]]
        for arm in arms if len(arms) > 1 else ():
            if all(self._standing(arm, rival)[0][-1] for rival in arms if rival != arm):
                return int(arm)
        return -1

    def leaders(self) -> NDArray[np.intp]:
        """For each period the arm that is surely best, or -1."""
        leaders = np.full(len(self.trials), -1)
        for arm in self.order:
            possible = ~self.idle[:, arm] & (leaders < 0)
            has_won = np.zeros_like(possible)
            for rival in self.order:
                if not possible.any():
                    break
                if rival != arm:
                    ahead, excused = self._standing(arm, rival)
                    possible &= ahead | excused
                    has_won |= ahead & ~self.idle[:, rival]
            leaders[possible & has_won] = arm
        return leaders

    def took_over(self, arm: int, period: int) -> int:
        """When `arm`, which leads in `period`, most likely passed the last of its rivals."""
        return max(
            lead.start
            for rival in range(self.arms)
            if rival != arm
            for lead, own in self._leads(arm, rival)
            if own and lead.sure_from <= period
        )

    def _standing(self, arm: int, rival: int) -> tuple[Mask, Mask]:
        """When `arm` is surely ahead of `rival`, and when the rival has too little traffic to matter."""
        ahead, behind = np.zeros((2, len(self.trials)), dtype=bool)
        for lead, own in self._leads(arm, rival):
            ahead[lead.sure_from : lead.sure_until] = own
            behind[lead.start :] = not own
        excused = self.idle[:, rival]
        if self.thin[:, rival].any():
            rate = self.rewards[:, arm] / np.maximum(self.trials[:, arm], 1)
            expected = (rate * self.trials[:, rival]).cumsum()
            looks_better = self.rewards[:, rival].cumsum() > np.maximum(
                expected, 1.5
            )  # One click says nothing.
            excused = excused | (self.thin[:, rival] & ~looks_better)
        return ahead, excused & ~behind

    def _leads(self, arm: int, rival: int) -> list[tuple[Lead, bool]]:
        """The leads between two arms, each with whether it is `arm`'s."""
        if rival in self.never_apart and self.never_apart[rival][arm]:
            return []
        key = (min(arm, rival), max(arm, rival))
        if key not in self.found:
            pair = self._contrast(*key)
            self.found[key] = find_leads(pair, self.threshold, self.largest_fall) if pair else []
        return [(lead, (lead.sign > 0) == (arm < rival)) for lead in self.found[key]]

    def _contrast(self, arm: int, rival: int) -> Contrast | None:
        if self.randomised:
            return randomised_contrast(*self.grouped, arm, [rival])
        pair = noisy_contrast(self.trials[:, [arm, rival]], self.rewards[:, [arm, rival]])
        # A storm that makes an arm seem best puts it among the top two, so only they need the extra care.
        return (
            pair
            if pair is None or {arm, rival} == set(self.order[:2])
            else replace(pair, opening_score=pair.score)
        )
