"""Find the decisions that rewards belong to, and pass them to their experiments' cores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from adswitch.service.bodies import Reward, allows
from adswitch.service.ledger.journal import COUNT_BITS, Journal
from adswitch.service.ledger.keys import Keys
from adswitch.service.ledger.store import Served
from adswitch.service.replies import RewardStatus


@dataclass(slots=True)
class Credit:
    items: Sequence[Reward]
    origin: str | None = None


class _Target(NamedTuple):
    experiment: Served | None
    visitor: int | None = None  # the hashes of these two
    event: int | None = None


class Rewarding:
    """Lock the experiments with these `names` and `ids`, then `aim`, recall, and `apply`."""

    def __init__(self, keys: Keys, jobs: Sequence[Credit]) -> None:
        self._keys, self._jobs = keys, jobs
        self._items = [item for job in jobs for item in job.items]
        self._read = [keys.read_decision_id(item.get("id", "")) for item in self._items]
        self.names = {item["experiment"] for item in self._items if "experiment" in item}
        self.ids = {serial >> COUNT_BITS for serial, _ in self._read}
        self._targets: list[_Target] = []

    def aim(self, experiments: Sequence[Served], claims: set[int], serials: set[int]) -> None:
        """Add to `claims` and `serials` those that the journal must recall."""
        found: dict[int | str, Served] = {key: each for each in experiments for key in (each.id, each.name)}
        for item, (serial, _) in zip(self._items, self._read, strict=True):
            experiment, visitor, event = found.get(item.get("experiment", serial >> COUNT_BITS)), None, None
            if experiment:
                if "visitor" in item:
                    claims.add(visitor := self._keys.claim(experiment.id, "visitor", item["visitor"]))
                else:
                    serials.add(serial)
                if (event_id := item.get("event_id")) is not None:
                    claims.add(event := self._keys.claim(experiment.id, "event", event_id))
            self._targets.append(_Target(experiment, visitor, event))

    def apply(self, journal: Journal) -> Iterator[list[RewardStatus]]:
        """Each job's statuses."""
        targets = zip(self._targets, self._read, strict=True)

        def credit(value: float, origin: str | None) -> RewardStatus:
            (experiment, visitor, event), (serial, token) = next(targets)
            if not experiment:
                return "unknown"
            record = journal.get(serial) if visitor is None else experiment.records.claimed(visitor)
            if visitor is None and not (record and record.token == token):
                return "unknown"
            if not allows(experiment.core.settings.origins, origin):
                return "forbidden"
            return experiment.core.reward(journal.now, record, value, event)

        for job in self._jobs:
            yield [credit(item["value"], job.origin) for item in job.items]
