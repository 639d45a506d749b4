"""What is best now, when that changed, and how to split the next period's traffic."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from operator import attrgetter
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from adswitch import checks
from adswitch.analysis.evidence import as_coins, evidence
from adswitch.analysis.parts import find_parts, part_of
from adswitch.analysis.split import next_split
from adswitch.analysis.traffic import ExpectedSplit, mismatch
from adswitch.assessment.assess import assess, beaten_by
from adswitch.assessment.segments import Judged, of_taste, segments
from adswitch.logs.log import Log, whole
from adswitch.logs.options import LogOptions
from adswitch.logs.reader import read_log
from adswitch.logs.sources import Sources
from adswitch.progress import Progress
from adswitch.stats.amounts import Coins
from adswitch.stats.noise import Floats
from adswitch.stats.rates import Rate, pooled_rate, wilson
from adswitch.stats.verdict import Verdict

# The recent rate covers a week of days, or a twentieth of a longer log, but nothing before the last change.
RECENT_PERIODS = 7


@dataclass(frozen=True)
class ArmSummary:
    """Totals over the whole log, the rate of late, and the share of the next period's traffic.

    `estimate` is what the arm would earn now from the same visitors as the others. `status` is "running",
    "thin" (next to no traffic lately) or "idle" (none).
    """

    trials: int
    reward: float
    recent: Rate
    estimate: Rate
    chance_best: float
    weight: float
    status: str
    last_seen: str | None


@dataclass(frozen=True)
class BestChange:
    """`best` took over from `previous`: likeliest in the period `time`, from `earliest` to `latest`."""

    time: str
    earliest: str
    latest: str
    previous: str
    best: str


@dataclass(frozen=True)
class Segment:
    """The visitors for whom each attribute in `where` has one of its values, or lies in its range."""

    where: dict[str, Any]
    share: float
    analysis: Analysis

    def as_json(self) -> dict[str, Any]:
        found = self.analysis.as_json()
        return {"where": self.where, "share": self.share} | {
            key: found[key] for key in ("leader", "best", "changes", "arms")
        }


@dataclass(frozen=True, eq=False)
class Analysis:
    """`leader` looks best now. `best` is confirmed, or None when the log cannot tell yet.

    `beaten` are the arms that the leader is confirmed ahead of. The arms' recent rates begin in the period
    `recent_from`.
    """

    log: Log
    error_rate: float
    verdict: Verdict
    leader: str | None
    arms: dict[str, ArmSummary]
    recent_from: int
    traffic_mismatch: str | None
    beaten: list[str]
    segments: Sequence[Segment] = ()

    @property
    def best(self) -> str | None:
        return None if self.verdict.best is None else self.log.arms[self.verdict.best]

    @property
    def changes(self) -> list[BestChange]:
        labels, arms = self.log.labels, self.log.arms
        return [
            BestChange(labels[c.period], labels[c.earliest], labels[c.latest], arms[c.previous], arms[c.best])
            for c in self.verdict.changes
        ]

    @property
    def weights(self) -> dict[str, float]:
        return {name: arm.weight for name, arm in self.arms.items()}

    def table(self) -> dict[str, NDArray[Any]]:
        """Each arm's rate and its 95% interval in each period, as columns for `pandas.DataFrame`."""
        trials, rewards = self.log.trials.ravel(), self.log.rewards.ravel()
        rate = rewards / np.where(trials, trials, np.nan)
        low, high = intervals(self.log, rate, trials)
        return {
            "time": np.array(self.log.labels, dtype=object).repeat(len(self.log.arms)),
            "arm": np.tile(np.array(self.log.arms, dtype=object), len(self.log.labels)),
            "trials": trials,
            "reward": rewards,
            "rate": rate,
            "low": low,
            "high": high,
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "leader": self.leader,
            "best": self.best,
            "beaten": self.beaten,
            "changes": [asdict(change) for change in self.changes],
            "segments": [segment.as_json() for segment in self.segments],
            "arms": {
                name: vars(arm)
                | {
                    "reward": whole(arm.reward),
                    "recent": arm.recent._asdict(),
                    "estimate": arm.estimate._asdict(),
                }
                for name, arm in self.arms.items()
            },
            "traffic_mismatch": self.traffic_mismatch,
            "rewards": "amount" if self.log.provenance.amounts else "click",
            "error_rate": self.error_rate,
            "randomised": self.log.randomised,
            "period": self.log.period,
            "periods": len(self.log.labels),
            "first": self.log.labels[0],
            "last": self.log.labels[-1],
            "recent_from": self.log.labels[self.recent_from],
            **self.log.provenance.as_json(),
        }

    def __repr__(self) -> str:
        return f"<Analysis: best {self.best!r}, changes at {[change.time for change in self.changes]}>"


def _covering(log: Log) -> Coins:
    """Coins for the log's rewards as they stand, freaks included."""
    return (
        Coins()
        if log.powers is None
        else Coins.of_size(as_coins(log)[1].size, log.trials.astype(float), log.rewards)
    )


def intervals(log: Log, rate: Floats, trials: NDArray[Any]) -> tuple[Floats, Floats]:
    """The 95% intervals, from chance alone, of rates in this log."""
    size, flips = _covering(log)
    low, high = wilson(rate / size / flips, trials * flips)
    return low * size * flips, high * size * flips


def analyze(
    sources: Sources | Log,
    *,
    error_rate: float = 0.05,
    expect_split: ExpectedSplit | None = None,
    progress: Progress | None = None,
    **options: Unpack[LogOptions],
) -> Analysis:
    """Say which arm is best now, when that changed, and how to split the next period's traffic.

    Args:
        sources: A path, a DataFrame, a list of them, or what `read_log` returned.
        error_rate: The largest chance of ever naming a wrong best arm or a false change, however often a
            growing log is analysed. docs/statistics.md says what that assumes.
        expect_split: The planned split, such as [90, 10] or "even", to check the traffic against.
        progress: Is called with the finished share, from 0 to 1.
        options: How to read the log, such as `arm="banner"`. docs/log-files.md lists them.
    """
    error_rate = checks.fraction("the error rate", error_rate)
    if isinstance(sources, Log) and options:
        raise ValueError(f"this log has been read already: give {', '.join(options)} to read_log")
    log = sources if isinstance(sources, Log) else read_log(sources, progress=progress, **options)
    warning = mismatch(log, expect_split)
    analysis = _judged(log, error_rate, warning).detail
    if not (rows := log.visits):
        return analysis
    wheres, parts, searched = find_parts(log, rows)

    def judge(own: list[int]) -> Judged[Analysis]:
        return _judged(part_of(log, rows.only(np.isin(parts, own))), error_rate, warning)

    found = [
        Segment(where, float(judged.detail.log.trials.sum() / log.trials.sum()), judged.detail)
        for where, judged in (segments(wheres, judge, error_rate / searched) if wheres else ())
    ]
    if not found:
        return analysis
    within = [*segment.analysis.verdict.changes for segment in found]
    changes = tuple(of_taste(analysis.verdict.changes, within, attrgetter("best")))
    return replace(
        analysis, verdict=replace(analysis.verdict, changes=changes, last_best=None), segments=found
    )


def _judged(log: Log, error_rate: float, warning: str | None) -> Judged[Analysis]:
    found = evidence(log, trusted=not warning)
    assessment = assess(found.counts, error_rate)
    verdict, traffic = found.in_log_periods(assessment.verdict), log.trials.sum(axis=1)
    # The last period may have just begun.
    weights = next_split(
        found, [*verdict.idle, *verdict.thin], int(traffic[traffic > 0][-2:].max(initial=1)), error_rate
    )
    count = len(log.labels)
    recent_from = max(0, count - max(RECENT_PERIODS, count // 20), *(c.period for c in verdict.changes))
    status = dict.fromkeys(verdict.thin, "thin") | dict.fromkeys(verdict.idle, "idle")
    arms, coins = {}, _covering(log)
    for arm, (name, weight) in enumerate(zip(log.arms, weights, strict=True)):
        trials, rewards = log.trials[:, arm].astype(float), log.rewards[:, arm]
        arms[name] = ArmSummary(
            trials=int(trials.sum()),
            reward=float(rewards.sum()),
            recent=coins.in_money(
                pooled_rate(coins.flips * trials[recent_from:], rewards[recent_from:] / coins.size)
            ),
            estimate=assessment.estimates[arm],
            chance_best=assessment.chances[arm],
            weight=weight,
            status=status.get(arm, "running"),
            last_seen=log.labels[np.flatnonzero(trials)[-1]] if trials.any() else None,
        )
    leader = None if assessment.leader is None else log.arms[assessment.leader]
    beaten = [log.arms[arm] for arm in beaten_by(assessment.leader, found.counts, error_rate)]
    analysis = Analysis(log, error_rate, verdict, leader, arms, recent_from, warning, beaten)
    times = found.tally.first_times if found.tally else np.arange(count, dtype=float)
    return Judged(found.counts, times, assessment, analysis)
