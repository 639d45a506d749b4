"""Turn decision requests into calls of an experiment's core."""

from collections.abc import Sequence
from dataclasses import dataclass

from adswitch.experiment.learners import Places
from adswitch.service.bodies import DecisionRequest, allows
from adswitch.service.ledger.keys import Keys
from adswitch.service.ledger.store import Served
from adswitch.service.refusal import Refusal, refusing
from adswitch.service.replies import Decision


@dataclass(slots=True)
class Decide:
    name: str
    items: Sequence[DecisionRequest]
    origin: str | None = None


class Deciding:
    """One job's requests, checked before anything changes, so that a refused batch counts for nothing."""

    def __init__(self, job: Decide, experiment: Served, keys: Keys, claims: set[int]) -> None:
        """Adds to `claims` those that the journal must recall."""
        core, number, claim = experiment.core, experiment.id, keys.claim
        if not allows(core.settings.origins, job.origin):
            raise Refusal(403, f"{job.origin} is not among the origins of {job.name}")
        self._experiment, self._keys = experiment, keys
        self._requests: list[tuple[Places, int | None, int | None, bool | None]] = []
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
            self._requests.append((places, visitor_hash, request_hash, preview))

    def answer(self, now: float) -> list[Decision]:
        core, first_serial = self._experiment.core, self._experiment.records.first_serial
        replies: list[Decision] = []
        for places, visitor, request, preview in self._requests:
            if preview:
                decision_id, (place, probability) = None, core.preview(now, places, visitor)
            else:
                number, token, place, probability = core.decide(now, places, visitor, request)
                decision_id = self._keys.decision_id(first_serial + number, token)
            arm = core.settings.arms[place]
            replies.append(
                {"id": decision_id, "arm": arm.name, "probability": probability, "payload": arm.payload}
            )
        return replies
