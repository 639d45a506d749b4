"""Answer the decision requests of one transaction."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from adswitch.service.bodies import DecisionRequest
from adswitch.service.ledger.database import Row, Transaction
from adswitch.service.ledger.experiment import Experiment
from adswitch.service.ledger.keys import Keys
from adswitch.service.ledger.settings import allows
from adswitch.service.ledger.settling import find_decisions, settle_by
from adswitch.service.refusal import Refusal
from adswitch.service.replies import Decision

# A request with the hashes of its request id and visitor, and the arms that it can get.
Checked = tuple[DecisionRequest, int | None, int | None, list[int]]


@dataclass(slots=True)
class Decide:
    name: str
    items: Sequence[DecisionRequest]
    origin: str | None = None


class Deciding:
    """`check` every job, `recall` once, `answer` every job, `save` once."""

    def __init__(self, transaction: Transaction, keys: Keys, now: float) -> None:
        self._transaction, self._keys, self._now = transaction, keys, now
        self._wanted: set[int] = set()
        # A claim ties the hash of a visitor or a request id to a decision.
        self._claimed: dict[int, Row] = {}
        self._new_claims: dict[int, int] = {}
        self._new_decisions: list[Row] = []

    def check(self, experiment: Experiment, job: Decide) -> list[Checked]:
        """Raises before anything changes, so a refused batch counts for nothing."""
        if not allows(experiment.settings.origins, job.origin):
            raise Refusal(403, f"{job.origin} is not among the origins of {experiment.name}")
        checked: list[Checked] = []
        claim, number, sticky = self._keys.claim, experiment.id, experiment.settings.sticky_seconds
        for request in job.items:
            request_hash = visitor_hash = None
            if (request_id := request.get("request_id")) is not None and not request.get("preview"):
                self._wanted.add(request_hash := claim(number, "request", request_id))
            if (visitor := request.get("visitor")) is not None and (sticky or request.get("preview")):
                self._wanted.add(visitor_hash := claim(number, "visitor", visitor))
            checked.append((request, request_hash, visitor_hash, experiment.allowed(request.get("among"))))
        return checked

    def recall(self) -> None:
        # No join: planned on a young database, one can end up reading the whole ledger every time.
        claims = self._transaction.find("hash, serial FROM adswitch_claims WHERE hash", self._wanted)
        rows = find_decisions(self._transaction, [serial for _, serial in claims])
        self._claimed = {claim: rows[serial] for claim, serial in claims}

    def answer(self, experiment: Experiment, checked: list[Checked]) -> list[Decision]:
        replies: list[Decision] = []
        settings, progress = experiment.settings, experiment.progress
        claimed, keys, now, first = self._claimed, self._keys, self._now, progress.next
        for request, request_hash, visitor_hash, allowed in checked:
            row = None if request_hash is None else claimed.get(request_hash)
            if row is None:
                row = None if visitor_hash is None else claimed.get(visitor_hash)
                if row and (now >= row[2] + settings.sticky_seconds or row[3] not in allowed):
                    row = None
                if request.get("preview"):
                    replies.append(_preview(experiment, allowed, row, visitor_hash))
                    continue
                if row is None:
                    place, chance, held = experiment.choose(allowed)
                    row = (progress.next, keys.new_token(), now, place, chance, settings.holdout, held, None)
                    self._new_decisions.append(row)
                    progress.next += 1
                    progress.decisions[place] += 1
                    if visitor_hash is not None:
                        claimed[visitor_hash], self._new_claims[visitor_hash] = row, row[0]
                if request_hash is not None:
                    claimed[request_hash], self._new_claims[request_hash] = row, row[0]
            arm = settings.arms[row[3]]
            replies.append(
                {
                    "id": keys.decision_id(row[0], row[1]),
                    "arm": arm.name,
                    "probability": row[4],
                    "payload": arm.payload,
                }
            )
        if progress.next > first:
            experiment.changed = True
            settle_by(experiment, now + settings.reward_window_seconds)
        return replies

    def save(self) -> None:
        self._transaction.insert("adswitch_decisions", self._new_decisions)
        self._transaction.insert(
            "adswitch_claims",
            sorted(self._new_claims.items()),
            "ON CONFLICT (hash) DO UPDATE SET serial = excluded.serial",
        )


def _preview(
    experiment: Experiment, allowed: list[int], sticky: Row | None, visitor_hash: int | None
) -> Decision:
    if sticky:
        place, chance = sticky[3:5]
    else:
        chances = experiment.chances(allowed)
        # Seeded by the visitor, so that asking again does not make their page flicker.
        [place] = random.Random(visitor_hash).choices(allowed, list(chances.values()))
        chance = chances[place]
    arm = experiment.settings.arms[place]
    return {"id": None, "arm": arm.name, "probability": chance, "payload": arm.payload}
