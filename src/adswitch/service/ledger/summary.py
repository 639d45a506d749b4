"""What an owner reads: counts, the best arm, its changes and the lift over the holdout."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adswitch.service.ledger import totals
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.ledger import Snapshot
from adswitch.service.replies import ArmSummary, Change, History, Lift, Summary
from adswitch.stats.verdict import judge

Z_95 = 1.959964
HISTORY_POINTS = 90
LEAST_REWARD_FOR_LIFT = 5  # in each group; with less, the normal approximation fails


@dataclass(frozen=True)
class Periods:
    """Totals as arrays [period, arm], with no period missing. Times are in milliseconds."""

    start: int
    length: int
    trials: NDArray[np.float64]
    reward: NDArray[np.float64]

    @classmethod
    def read(cls, database: Database, snapshot: Snapshot) -> "Periods":
        with database.read() as transaction:
            rows = np.array(totals.read(transaction, snapshot.id), float).reshape(-1, 5)
        arms = len(snapshot.settings.arms)
        rows = rows[rows[:, 2] < arms]  # An arm may have been added since the snapshot.
        length, start = (int(rows[0, 0]), int(rows[0, 1])) if len(rows) else (1, 0)
        index, place = ((rows[:, 1] - start) // length).astype(int), rows[:, 2].astype(int)
        trials, reward = np.zeros((2, index.max(initial=-1) + 1, arms))
        trials[index, place], reward[index, place] = rows[:, 3], rows[:, 4]
        return cls(start, length, trials, reward)

    def time(self, index: int) -> str:
        return totals.iso_time((self.start + index * self.length) / 1000, "milliseconds")

    def busiest_since(self, seconds: float) -> int:
        """Steadier than the weights of the moment, which a short run of misses can turn."""
        first = max(int((seconds * 1000 - self.start) // self.length), 0)
        return int(self.trials[first:].sum(axis=0).argmax())


def summarize(database: Database, snapshot: Snapshot) -> Summary:
    settings, progress = snapshot.settings, snapshot.progress
    periods = Periods.read(database, snapshot)
    trials, reward = periods.trials.sum(axis=0), periods.reward.sum(axis=0)
    arms: dict[str, ArmSummary] = {
        arm.name: {
            "status": arm.status,
            "payload": arm.payload,
            "decisions": progress.decisions[place],
            "reward": progress.reward[place],
            "rate": float(reward[place] / trials[place]) if trials[place] else None,
            "weight": snapshot.weights.get(place, 0.0),
        }
        for place, arm in enumerate(settings.arms)
    }
    best, changes = _verdict(snapshot, periods)
    return {
        "name": snapshot.name,
        "arms": arms,
        "best": best,
        "changes": changes,
        "lift": lift(progress.groups.values()),
        "open_decisions": progress.next - progress.settled,
        "adjustable": snapshot.adjustable,
        "policy": settings.policy,
        "horizon": settings.horizon,
        "reward_window_seconds": settings.reward_window_seconds,
        "sticky_seconds": settings.sticky_seconds,
        "retention_seconds": settings.retention_seconds,
        "holdout": settings.holdout,
        "origins": settings.origins,
    }


def _verdict(snapshot: Snapshot, periods: Periods) -> tuple[str | None, list[Change]]:
    arms = snapshot.settings.arms
    verdict = judge(periods.trials, periods.reward)
    best = verdict.best
    if best is None and len(verdict.idle) == len(arms) - 1:
        # The policy has given one arm all the traffic of late: go by the last time that it had a rival.
        stop = np.flatnonzero(periods.trials[:, list(verdict.idle)].any(axis=1)).max(initial=-1) + 1
        best = judge(periods.trials[:stop], periods.reward[:stop]).best
    changes: list[Change] = [
        {
            "time": periods.time(change.period),
            "earliest": periods.time(change.earliest),
            "latest": periods.time(change.latest + 1),
            "previous": arms[change.previous].name,
            "best": arms[change.best].name,
            "confirmed": True,
        }
        for change in verdict.changes
    ]
    # A policy can leave an arm before the two have shared enough traffic to prove the new lead.
    noticed = snapshot.progress.noticed
    if noticed and noticed[2] in snapshot.weights and noticed[2] == periods.busiest_since(noticed[0]):
        time, old, new = totals.iso_time(noticed[0], "milliseconds"), *(arms[at].name for at in noticed[1:])
        since = changes[-1]["time"] if changes else periods.time(0)
        if best in (None, *noticed[1:]) and since < time and not (changes and changes[-1]["best"] == new):
            best = noticed[2]
            changes.append(
                {
                    "time": time,
                    "earliest": since,
                    "latest": time,
                    "previous": old,
                    "best": new,
                    "confirmed": False,
                }
            )
    best = best if snapshot.identified is None else snapshot.identified
    return None if best is None or arms[best].status == "retired" else arms[best].name, changes


def lift(groups: Iterable[Sequence[float]]) -> Lift | None:
    """Compare the two rates within each holdout share used, since a pooled comparison would be confounded.

    The interval is the delta method's on the logarithm of the ratio. It takes the variance of clicks,
    the largest that rewards in [0, 1] can have.
    """
    table = np.array([group for group in groups if group[0] and group[2]]).reshape(-1, 2, 2)
    trials, reward = table[:, :, 0], table[:, :, 1]
    if reward.sum(axis=0).min() < LEAST_REWARD_FOR_LIFT:
        return None
    weights = trials.sum(axis=1) / trials.sum()
    rates = weights @ (reward / trials)
    smoothed = (reward + 0.5) / (trials + 1)
    variances = weights**2 @ (smoothed * (1 - smoothed) / trials)
    ratio, reach = float(rates[0] / rates[1]), math.exp(Z_95 * math.sqrt((variances / rates**2).sum()))
    return {
        "estimate": ratio - 1,
        "low": ratio / reach - 1,
        "high": ratio * reach - 1,
        "policy_rate": float(rates[0]),
        "holdout_rate": float(rates[1]),
    }


def history(database: Database, snapshot: Snapshot) -> History:
    """The totals, merged into few enough periods to draw."""
    periods = Periods.read(database, snapshot)
    width = max(1, math.ceil(len(periods.trials) / HISTORY_POINTS))
    starts = np.arange(0, len(periods.trials), width)

    def by_arm(values: NDArray[np.float64]) -> dict[str, list[float]]:
        merged = np.add.reduceat(values, starts) if len(starts) else values
        return {
            arm.name: column.tolist() for arm, column in zip(snapshot.settings.arms, merged.T, strict=True)
        }

    return {
        "period_seconds": periods.length * width / 1000,
        "times": [periods.time(start) for start in starts.tolist()],
        "trials": by_arm(periods.trials),
        "reward": by_arm(periods.reward),
    }
