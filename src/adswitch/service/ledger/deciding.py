"""Turn decision requests into calls of an experiment's core."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from adswitch.experiment.learners import Places
from adswitch.policies.attributes.codebook import Context
from adswitch.service.bodies import DecisionRequest
from adswitch.service.callers import SERVER, Caller
from adswitch.service.ledger.addresses import Conduct
from adswitch.service.ledger.keys import Keys, Offer
from adswitch.service.ledger.store import Served
from adswitch.service.refusal import Refusal, no_such_experiment, refusing
from adswitch.service.replies import DecisionReply

MOST_NOTED = 30
# The snippet and OpenFeature send these by themselves.
UNASKED = {"device", "language", "referrer", "targetingKey", "visitor", "request_id", "among", "preview"}


@dataclass(slots=True)
class Decide:
    name: str
    items: Sequence[DecisionRequest]
    caller: Caller = SERVER


class _Checked(NamedTuple):
    places: Places
    visitor: int | None  # the hashes of these two
    request: int | None
    preview: bool | None
    offer: bool | None
    context: Context | None


class Deciding:
    """One job's requests, checked before anything changes, so that a refused batch counts for nothing."""

    def __init__(self, job: Decide, experiment: Served | None, keys: Keys, claims: set[int]) -> None:
        """Adds to `claims` those that the journal must recall."""
        if not (experiment and job.caller.can_see(experiment.core.settings.origins)):
            raise no_such_experiment(job.name)
        core, number, claim = experiment.core, experiment.id, keys.claim
        if not job.caller.may_use(core.settings.origins):
            raise Refusal(403, f"{job.caller.origin} is not among the origins of {job.name}")
        self.experiment, self._keys = experiment, keys
        self._requests: list[_Checked] = []
        for request in job.items:
            places, visitor_hash, request_hash, preview = core.active, None, None, request.get("preview")
            if (request_id := request.get("request_id")) is not None and not preview:
                claims.add(request_hash := claim(number, "request", request_id))
            if (visitor := request.get("visitor")) is not None:
                visitor_hash = claim(number, "visitor", visitor)
                if core.settings.sticky_seconds:
                    claims.add(visitor_hash)
            if (among := request.get("among")) is not None:
                with refusing():
                    places = core.allowed(among)
            sent, noted = request.get("context"), experiment.sent
            if sent and not noted.issuperset(sent) and len(noted) < MOST_NOTED:
                noted.update(name[:50] for name in islice(sent, MOST_NOTED))
            try:
                context = core.settings.kept_of(sent) if core.settings.attributes else None
            except ValueError as error:
                raise Refusal(422, f"context: {error}") from None
            self._requests.append(
                tuple.__new__(
                    _Checked, (places, visitor_hash, request_hash, preview, request.get("offer"), context)
                )
            )

    def answer(self, now: float, conduct: Conduct | None) -> list[DecisionReply]:
        experiment, keys = self.experiment, self._keys
        core, decision_id = experiment.core, None
        replies: list[DecisionReply] = []
        for places, visitor, request, preview, offer, context in self._requests:
            sticky_for = None
            if offer and core.live and not preview:
                choice, sticky_for = core.offer(now, places, visitor, context)
                place, probability = choice.arm, choice.probability
                decision_id = keys.offer_id(Offer(experiment.id, now, visitor, choice, context))
            elif preview or (conduct and not conduct.may_decide()):
                decision_id, (place, probability) = None, core.preview(now, places, visitor, context)
            else:
                number, token, place, probability = core.decide(now, places, visitor, request, context)
                decision_id = keys.decision_id(experiment.records.first_serial + number, token)
                if conduct:
                    conduct.views[place] += 1
            arm = core.settings.arms[place]
            replies.append(
                {"id": decision_id, "arm": arm.name, "probability": probability, "payload": arm.payload}
            )
            if sticky_for is not None:
                replies[-1].update({"sticky_seconds": sticky_for, "rewards": core.settings.rewards})
        return replies
