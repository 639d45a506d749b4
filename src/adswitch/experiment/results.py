"""What an owner reads. A `Snapshot` is taken quickly, and can be assessed on any thread."""

import pickle
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import cached_property
from operator import itemgetter
from typing import Any, Self

import numpy as np

from adswitch.assessment.assess import ERROR_RATE, assess
from adswitch.assessment.counts import Counts
from adswitch.assessment.segments import Judged, of_taste, segments
from adswitch.assessment.tally import VIEWS, Tally
from adswitch.experiment.core import Core, spacing
from adswitch.experiment.counters import Counters
from adswitch.experiment.holdout import Holdout
from adswitch.experiment.knowledge import Knowledge
from adswitch.experiment.learners import LiveLearner
from adswitch.experiment.personal import LATEST_PERIODS
from adswitch.experiment.records import Columns
from adswitch.experiment.segmented import Codes, Segmented
from adswitch.experiment.settings import Settings
from adswitch.stats.noise import Mask
from adswitch.stats.verdict import Takeover


def iso_time(time: float, timespec: str = "seconds") -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    counters: Counters
    time: float
    knowledge: Knowledge  # without the `uncounted` decisions, or the news in `counters`
    uncounted: Columns
    weights: dict[int, float]
    stale: LiveLearner | None  # a copy, if a decision would meet a new split
    live: bool
    identified: int | None
    holdout: Holdout
    codes: Codes | None

    @classmethod
    def of(cls, core: Core, now: float) -> Self:
        """Taking one changes no later decision."""
        learner, weights = core.learner, dict(zip(core.active, core.chances(core.active), strict=True))
        stale = (
            learner.copy()
            if isinstance(learner, LiveLearner) and core.is_stale(now) and not core.settings.attributes
            else None
        )
        identified = learner.policy.best if learner.policy.identifies else None
        counters = pickle.loads(pickle.dumps(core.counters))  # A deep copy, and far quicker than `deepcopy`.
        return cls(
            core.settings,
            counters,
            now,
            learner.knowledge,
            core.uncounted(),
            weights,
            stale,
            core.live,
            identified,
            core.holdout,
            core.codes(learning=False) if learner.knowledge.segmented else None,
        )

    def _weights(self, knowledge: Knowledge) -> dict[int, float]:
        if self.settings.winner is not None:
            return self.weights
        if self.settings.attributes:  # Each visitor has a split of their own, so take the latest traffic.
            latest = knowledge.tally.sums[VIEWS, :, -LATEST_PERIODS:].sum(axis=(0, 1))
            views = {place: latest[place] + weight for place, weight in self.weights.items()}
            total = sum(views.values())
            return {place: float(count / total) for place, count in views.items()}
        if not (learner := self.stale):
            return self.weights
        learner.knowledge, places = knowledge, tuple(self.weights)
        learner.absorb(self.settings)
        learner.look_ahead(self.settings, spacing(knowledge)[0])
        return dict(zip(places, self.holdout.chances(learner.chances(places), places), strict=True))

    @cached_property
    def current(self) -> Knowledge:
        return self.knowledge.updated(self.uncounted, self.counters.news, self.time, self.codes)

    def results(self, name: str) -> dict[str, Any]:
        """docs/experiment.md describes the keys."""
        knowledge = self.current
        settings, counters, tally, weights = (
            self.settings,
            self.counters,
            knowledge.tally,
            self._weights(knowledge),
        )
        names = [arm.name for arm in settings.arms]
        ends = np.append(tally.starts[1:], tally.decisions)
        maturity = knowledge.maturity(settings.reward_window_seconds)
        settled = int(np.searchsorted(ends, counters.settled, "right"))
        maturity[:settled] = 1.0
        running = np.array([arm.status == "active" for arm in settings.arms])
        found = assess(
            tally.counts(self.live or tally.randomised, maturity, personal=bool(knowledge.segmented)),
            settled=settled,
            running=running,
            holdouts=counters.groups.values(),
        )
        best, leader = found.verdict.best, found.leader
        if self.identified is not None:
            best = leader = self.identified
        changes, segments = [_described(change, tally, names) for change in found.verdict.changes], []
        if segmented := knowledge.segmented:
            segments = _segments(
                segmented, segmented.counts(tally, maturity), counters.settled, running, names
            )
            changes = (
                of_taste(changes, [*each["changes"] for each in segments], itemgetter("best"))
                if segments
                else changes
            )
        arms = {
            arm.name: {
                "status": arm.status,
                "payload": arm.payload,
                "decisions": counters.decisions[at],
                "reward": counters.reward[at],
                "rate": counters.settled_reward[at] / n if (n := counters.settled_decisions[at]) else None,
                "weight": weights.get(at, 0.0),
                "chance_best": found.chances[at],
                "estimate": found.estimates[at]._asdict(),
                "late_rewards": counters.late[at],
            }
            for at, arm in enumerate(settings.arms)
        }
        return {
            "name": name,
            "leader": None if leader is None else names[leader],
            "best": None if best is None else names[best],
            "arms": arms,
            "changes": changes,
            "segments": segments,
            "lift": found.lift and found.lift._asdict(),
            "late_rewards": sum(counters.late),
            "open_decisions": counters.next - counters.settled,
            "adjustable": self.live,
        } | {each.name: getattr(settings, each.name) for each in fields(settings) if each.name != "arms"}


def _segments(
    segmented: Segmented, counts: Counts, settled_decisions: int, running: Mask, names: list[Any]
) -> list[dict[str, Any]]:
    tally = segmented.tally
    ends = segmented.start + np.append(tally.starts[1:], tally.decisions)
    settled = int(np.searchsorted(ends, settled_decisions, "right"))

    def judge(parts: list[int]) -> Judged[float]:
        own, views = counts.of_groups(segmented.groups(parts)), float(segmented.views(parts).sum())
        return Judged(
            own, np.arange(settled, dtype=float), assess(own, settled=settled, running=running), views
        )

    if tally.sums.shape[1] < len(segmented.wheres) or not tally.decisions:
        return []
    return [
        {
            "where": where,
            "share": judged.detail / tally.decisions,
            "leader": None if (found := judged.assessment).leader is None else names[found.leader],
            "best": None if found.verdict.best is None else names[found.verdict.best],
            "changes": [_described(change, tally, names) for change in found.verdict.changes],
        }
        for where, judged in segments(segmented.wheres, judge, ERROR_RATE)
    ]


def _described(change: Takeover, tally: Tally, names: list[Any]) -> dict[str, Any]:
    earliest, time, latest = tally.times_of(change)
    return {
        "time": iso_time(time, "milliseconds"),
        "earliest": iso_time(earliest, "milliseconds"),
        "latest": iso_time(latest, "milliseconds"),
        "previous": names[change.previous],
        "best": names[change.best],
        "confirmed": True,
    }
