"""What an owner reads. A `Snapshot` is taken quickly, and can be assessed on any thread."""

from copy import deepcopy
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np

from adswitch.assessment.assess import assess
from adswitch.assessment.tally import Tally
from adswitch.experiment.core import Core
from adswitch.experiment.knowledge import Knowledge
from adswitch.experiment.progress import Progress
from adswitch.experiment.settings import Settings
from adswitch.stats.verdict import Change


def iso_time(time: float, timespec: str = "seconds") -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    progress: Progress
    knowledge: Knowledge
    weights: dict[int, float]
    live: bool
    identified: int | None

    @classmethod
    def of(cls, core: Core, now: float) -> Self:
        """Taking one changes no later decision."""
        knowledge, policy = core.known(now), core.learner.policy
        weights = dict(zip(core.active, core.chances(core.active, core.next_learner(knowledge)), strict=True))
        identified = policy.best if policy.identifies else None
        return cls(core.settings, deepcopy(core.progress), knowledge, weights, core.live, identified)

    def results(self, name: str) -> dict[str, Any]:
        """docs/experiment.md describes the keys."""
        settings, progress, tally = self.settings, self.progress, self.knowledge.tally
        names = [arm.name for arm in settings.arms]
        ends = np.append(tally.starts[1:], tally.decisions)
        maturity = self.knowledge.maturity(settings.reward_window_seconds)
        settled = int(np.searchsorted(ends, progress.settled, "right"))
        maturity[:settled] = 1.0
        found = assess(
            tally.counts(self.live or tally.randomised, maturity),
            settled=settled,
            running=np.array([arm.status == "active" for arm in settings.arms]),
            holdouts=progress.groups.values(),
        )
        best, leader = found.verdict.best, found.leader
        if self.identified is not None:
            best = leader = self.identified
        arms = {
            arm.name: {
                "status": arm.status,
                "payload": arm.payload,
                "decisions": progress.decisions[at],
                "reward": progress.reward[at],
                "rate": progress.settled_reward[at] / n if (n := progress.settled_decisions[at]) else None,
                "weight": self.weights.get(at, 0.0),
                "chance_best": found.chances[at],
                "estimate": found.estimates[at]._asdict(),
                "late_rewards": progress.late[at],
            }
            for at, arm in enumerate(settings.arms)
        }
        return {
            "name": name,
            "leader": None if leader is None else names[leader],
            "best": None if best is None else names[best],
            "arms": arms,
            "changes": [_described(change, tally, names) for change in found.verdict.changes],
            "lift": found.lift and found.lift._asdict(),
            "late_rewards": sum(progress.late),
            "open_decisions": progress.next - progress.settled,
            "adjustable": self.live,
        } | {each.name: getattr(settings, each.name) for each in fields(settings) if each.name != "arms"}


def _described(change: Change, tally: Tally, names: list[Any]) -> dict[str, Any]:
    earliest, time, latest = tally.times_of(change)
    return {
        "time": iso_time(time, "milliseconds"),
        "earliest": iso_time(earliest, "milliseconds"),
        "latest": iso_time(latest, "milliseconds"),
        "previous": names[change.previous],
        "best": names[change.best],
        "confirmed": True,
    }
