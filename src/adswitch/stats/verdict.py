"""Which arm is best now and when that changed, at an error rate that holds however often one looks."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adswitch.stats.contrast import contrast
from adswitch.stats.leads import Lead, find_leads
from adswitch.stats.noise import Floats

# Quiet periods are joined until they hold about this many trials per arm, so that the arms meet in them.
TRIALS_PER_ARM = 10
# "Lately" is this many periods, or a tenth of the log so far if that is more.
LATELY = 14
# An arm with less than this part of an even share of the traffic is too thin to be judged.
THIN = 0.002


@dataclass(frozen=True)
class Change:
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
    changes: tuple[Change, ...] = ()
    idle: tuple[int, ...] = ()
    thin: tuple[int, ...] = ()
    last_best: tuple[int, int] | None = None


def judge(trials: ArrayLike, rewards: ArrayLike, error_rate: float = 0.05) -> Verdict:
    """Judge totals [period, arm] of consecutive, equal periods. Each trial earns a reward in [0, 1].

    >>> verdict = judge([[9000, 9000]] * 20, [[270, 180]] * 12 + [[180, 270]] * 8)
    >>> verdict.best, verdict.changes
    (1, (Change(period=12, earliest=12, latest=12, previous=0, best=1),))
    """
    trials, rewards = np.asarray(trials, dtype=float), np.asarray(rewards, dtype=float)
    _check(trials, rewards, error_rate)
    busy = np.flatnonzero(trials.sum(axis=1))
    if not len(busy):
        return Verdict(None, idle=tuple(range(trials.shape[1])))
    traffic = trials[busy].sum(axis=1)
    group = (traffic.cumsum() - traffic) // (TRIALS_PER_ARM * trials.shape[1])
    opens = np.flatnonzero(np.diff(group, prepend=-1))
    firsts, lasts = busy[opens], busy[np.append(opens[1:], len(busy)) - 1]
    field = _Field(np.add.reduceat(trials, firsts), np.add.reduceat(rewards, firsts), error_rate)

    leaders = field.leaders()
    led, changes = np.flatnonzero(leaders >= 0).tolist(), []
    for before, after in pairwise(led):
        previous, best = int(leaders[before]), int(leaders[after])
        if previous != best:
            period = min(max(field.took_over(best, after), before + 1), after)
            earliest = lasts[before] + 1
            changes.append(Change(int(firsts[period]), int(earliest), int(lasts[after]), previous, best))
    silence = len(trials) - 1 - busy[-1]
    known = leaders[-1] >= 0 and silence <= max(LATELY, busy[-1] - busy[0])
    return Verdict(
        best=int(leaders[-1]) if known else None,
        changes=tuple(changes),
        idle=tuple(np.flatnonzero(field.idle[-1]).tolist()),
        thin=tuple(np.flatnonzero(field.thin[-1]).tolist()),
        last_best=(int(leaders[led[-1]]), int(lasts[led[-1]])) if led else None,
    )


def _check(trials: Floats, rewards: Floats, error_rate: float) -> None:
    if not 0 < error_rate < 1:
        raise ValueError(f"the error rate must lie between 0 and 1, such as 0.05, not {error_rate}")
    if trials.ndim != 2 or trials.shape != rewards.shape:
        raise ValueError(
            "trials and rewards must be arrays [period, arm] of one shape, "
            f"not {trials.shape} and {rewards.shape}"
        )
    if not (np.isfinite(trials) & (rewards >= 0) & (rewards <= trials * (1 + 1e-9))).all():
        raise ValueError("every total reward must lie between 0 and its number of trials")


class _Field:
    """All arms, with the leads between any two worked out only when they are needed."""

    def __init__(self, trials: Floats, rewards: Floats, error_rate: float) -> None:
        self.trials, self.rewards = trials, rewards
        count, self.arms = trials.shape
        # A wrong claim needs one of the other arms to pass a true best, or that one to pass its equal.
        self.log_threshold = float(np.log(self.arms / error_rate))
        self.found: dict[tuple[int, int], list[Lead]] = {}
        now = np.arange(1, count + 1)
        since = np.maximum(now - np.maximum(LATELY, now // 10), 0)
        so_far = np.vstack([np.zeros(self.arms), trials.cumsum(axis=0)])
        lately = so_far[now] - so_far[since]
        self.idle = lately == 0
        self.thin = ~self.idle & (lately < THIN * lately.mean(axis=1, keepdims=True))

    def leaders(self) -> NDArray[np.intp]:
        """For each period the arm that is surely best, or -1."""
        leaders = np.full(len(self.trials), -1)
        # Strong rivals come first, since they rule most arms out at once.
        rates = self.rewards.sum(axis=0) / (self.trials.sum(axis=0) + 100)
        order = np.argsort(-rates).tolist()
        for arm in order:
            possible = ~self.idle[:, arm] & (leaders < 0)
            has_won = np.zeros_like(possible)
            for rival in order:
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

    def _standing(self, arm: int, rival: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """When `arm` is surely ahead of `rival`, and when the rival has too little traffic to matter."""
        ahead, behind = np.zeros((2, len(self.trials)), dtype=bool)
        for lead, own in self._leads(arm, rival):
            ahead[lead.sure_from : lead.sure_until] = own
            behind[lead.start :] = not own
        excused = self.idle[:, rival]
        if self.thin[:, rival].any():
            rate = self.rewards[:, arm] / np.maximum(self.trials[:, arm], 1)
            looks_worse = (self.rewards[:, rival] - rate * self.trials[:, rival]).cumsum() <= 0
            excused = excused | (self.thin[:, rival] & looks_worse)
        return ahead, excused & ~behind

    def _leads(self, arm: int, rival: int) -> list[tuple[Lead, bool]]:
        """The leads between two arms, each with whether it is `arm`'s."""
        key = (min(arm, rival), max(arm, rival))
        if key not in self.found:
            pair = contrast(self.trials[:, key], self.rewards[:, key])
            self.found[key] = find_leads(pair, self.log_threshold) if pair else []
        return [(lead, (lead.sign > 0) == (arm < rival)) for lead in self.found[key]]
