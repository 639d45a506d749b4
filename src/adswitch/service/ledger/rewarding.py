"""Find the decisions that rewards belong to, and pass them to their experiments' cores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from adswitch.experiment.records import UNPAID, Record
from adswitch.service.bodies import Reward
from adswitch.service.callers import SERVER, Caller
from adswitch.service.ledger.addresses import Addresses, Conduct
from adswitch.service.ledger.journal import COUNT_BITS, Journal
from adswitch.service.ledger.keys import Keys, Offer
from adswitch.service.ledger.store import Served
from adswitch.service.refusal import Refusal
from adswitch.service.replies import RewardStatus


@dataclass(slots=True)
class Credit:
    """An item with no value only says that an offer was shown."""

    items: Sequence[Reward]
    caller: Caller = SERVER


@dataclass(slots=True)
class _Target:
    item: Reward
    serial: int
    token: int
    offer: Offer | None
    experiment: Served | None = None
    claim: int | None = None  # of the visitor or the offer, where the serial is not known
    event: int | None = None


class Rewarding:
    """Lock the experiments with these `names` and `ids`, then `aim`, recall, and `apply`."""

    def __init__(self, keys: Keys, jobs: Sequence[Credit]) -> None:
        self._keys, self._jobs, self._targets = keys, jobs, list[_Target]()
        for item in (*job.items for job in jobs):
            offer = keys.read_offer_id(given := item.get("id", ""))
            serial, token = (offer.experiment << COUNT_BITS, 0) if offer else keys.read_decision_id(given)
            self._targets.append(_Target(item, serial, token, offer))
        self.names = {each.item["experiment"] for each in self._targets if "experiment" in each.item}
        self.ids = {each.serial >> COUNT_BITS for each in self._targets}

    def aim(self, experiments: Sequence[Served], claims: set[int], serials: set[int]) -> None:
        """Add to `claims` and `serials` those that the journal must recall."""
        found: dict[int | str, Served] = {key: each for each in experiments for key in (each.id, each.name)}
        for target in self._targets:
            item, claim = target.item, self._keys.claim
            if experiment := found.get(item.get("experiment", target.serial >> COUNT_BITS)):
                target.experiment = experiment
                if target.offer:
                    target.claim = claim(experiment.id, "offer", item["id"])
                    claims.update(filter(None, [target.offer.visitor]))
                elif "visitor" in item:
                    target.claim = claim(experiment.id, "visitor", item["visitor"])
                else:
                    serials.add(target.serial)
                if (event_id := item.get("event_id")) is not None:
                    target.event = claim(experiment.id, "event", event_id)
                claims.update(filter(None, [target.claim, target.event]))

    def apply(self, journal: Journal, addresses: Addresses) -> Iterator[list[RewardStatus] | Refusal]:
        """Each job's statuses. A job with an impossible value is refused whole."""
        targets = iter(self._targets)
        for job in self._jobs:
            own = [next(targets) for _ in job.items]
            try:
                for target in own:
                    settings = target.experiment and target.experiment.core.settings
                    if settings and job.caller.can_see(settings.origins):
                        settings.check_reward(target.item.get("value", 0), target.event is not None)
            except ValueError as error:
                yield Refusal(422, f"value: {error}")
            else:
                yield [_credit(target, job.caller, journal, addresses) for target in own]


def _credit(target: _Target, caller: Caller, journal: Journal, addresses: Addresses) -> RewardStatus:
    experiment, now, value = target.experiment, journal.now, target.item.get("value")
    if not (experiment and caller.can_see(experiment.core.settings.origins)):
        return "unknown"
    record = journal.get(target.serial) if target.claim is None else experiment.records.claimed(target.claim)
    if target.claim is None and not (record and record.token == target.token):
        return "unknown"
    if not caller.may_use(experiment.core.settings.origins):
        return "forbidden"
    core = experiment.core
    if (
        caller.address
        and core.amounts
        and value is not None
        and not (core.settings.page_amounts and value >= 0)
    ):
        return "forbidden"
    conduct = addresses.conduct(experiment.id, caller.address, now) if caller.address else None
    if target.offer and not record:
        if conduct and not conduct.may_decide():
            return "uncounted"
        record = _take_up(target.offer, target.claim, experiment, now, conduct)
    if value is None:
        return "accepted" if record else "unknown"
    adds = core.amounts and target.event is not None and not experiment.records.claimed(target.event)
    if not (conduct and record and (record.reward == UNPAID or adds) and value):
        return core.reward(now, record, value, target.event)
    counters = experiment.counters
    if core.amounts and not conduct.may_pay(value, record.reward, counters):
        return "uncounted"
    if not conduct.may_reward(
        record.arm, counters.orders if core.amounts else counters.reward, counters.decisions
    ):
        return "uncounted"
    status = core.reward(now, record, value, target.event)
    conduct.rewards[record.arm] += status == "accepted"
    return status


def _take_up(
    offer: Offer, claim: int | None, experiment: Served, now: float, conduct: Conduct | None
) -> Record | None:
    """An offer becomes a decision when it is shown, unless it is older than its decision could be."""
    core, before = experiment.core, experiment.counters.next
    if abs(now - offer.time) > core.settings.reward_window_seconds or offer.choice.arm >= len(core.places):
        return None
    core.take_up(now, offer.choice, offer.visitor, claim, core.settings.kept_of(offer.context))
    if conduct and experiment.counters.next > before:
        conduct.saw(offer.choice.arm, offer.choice.probability)
    return experiment.records.claimed(claim)
