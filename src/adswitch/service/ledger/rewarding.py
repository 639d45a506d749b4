"""Join the rewards of one transaction to their decisions."""

from collections.abc import Sequence
from dataclasses import dataclass

from adswitch.service.bodies import Reward
from adswitch.service.ledger.database import Row, Transaction
from adswitch.service.ledger.experiment import COUNT_BITS, Experiment
from adswitch.service.ledger.keys import Keys
from adswitch.service.ledger.settings import allows
from adswitch.service.ledger.settling import find_decisions, settle_by
from adswitch.service.replies import RewardStatus


@dataclass(slots=True)
class Credit:
    items: Sequence[Reward]
    origin: str | None = None


class Rewarding:
    """Lock `experiment_ids`, then `apply`."""

    def __init__(self, keys: Keys, jobs: Sequence[Credit]) -> None:
        self._jobs = jobs
        self._read = {item["id"]: keys.read_decision_id(item["id"]) for job in jobs for item in job.items}
        self.experiment_ids = {serial >> COUNT_BITS for serial, _ in self._read.values()}

    def apply(
        self, transaction: Transaction, experiments: dict[int, Experiment], now: float
    ) -> list[list[RewardStatus]]:
        serials = [serial for serial, _ in self._read.values() if serial >> COUNT_BITS in experiments]
        by_serial_and_token = {row[:2]: row for row in find_decisions(transaction, serials).values()}
        accepted: dict[int, Row] = {}

        def credit(reward: Reward, origin: str | None) -> RewardStatus:
            row = by_serial_and_token.get(self._read[reward["id"]])
            if row is None:
                return "unknown"
            serial, _, time, place, _, _, _, earlier = row
            experiment = experiments[serial >> COUNT_BITS]
            progress = experiment.progress
            if not allows(experiment.settings.origins, origin):
                return "forbidden"
            if earlier is not None or serial in accepted:
                return "duplicate"
            if serial < progress.settled or now >= time + experiment.settings.reward_window_seconds:
                return "late"
            accepted[serial] = (*row[:-1], reward["value"])
            progress.reward[place] += reward["value"]
            experiment.changed = True
            if serial == progress.settled:
                settle_by(experiment, now)
            return "accepted"

        statuses = [[credit(reward, job.origin) for reward in job.items] for job in self._jobs]
        transaction.insert(
            "adswitch_decisions",
            sorted(accepted.values()),
            "ON CONFLICT (serial) DO UPDATE SET reward = excluded.reward",
        )
        return statuses
