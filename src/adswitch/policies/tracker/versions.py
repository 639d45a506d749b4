"""Read what a tracker in an older format version had learned."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from adswitch.policies.tracker.duels import scaled, spread
from adswitch.policies.tracker.hypotheses import COUNT
from adswitch.policies.tracker.state import TrackerState

KEPT_KINDS = [0, 3]  # of change
RENAMED = {
    "model.own.hypotheses.prior_wins": "model.own.prior_wins",
    "model.own.hypotheses.prior_losses": "model.own.prior_losses",
    "model.recent_trials": "model.traffic",
}


def upgraded(old: NDArray[np.void], version: int, blank: TrackerState) -> dict[str, Any]:
    """The fields of today's format. `blank`, a new state with the same arms, gives those that are new."""
    fields = _from_version_1(_fields(old), blank) if version == 1 else _fields(old)
    return {name: np.asarray(getattr(*leaf)) for name, leaf in blank.leaves().items()} | fields


def upgraded_tastes(old: NDArray[np.void]) -> dict[str, Any]:
    """In version 2 the level always followed the rewards."""
    level = dict.fromkeys(("level.value", "level.steady", "level.recent"), old["level"])
    return _fields(old) | level | {"level.evidence": np.zeros(()), "level.alarms": old["alarms"]}


def _fields(record: NDArray[np.void]) -> dict[str, Any]:
    return {name: record[name] for name in record.dtype.names or ()}


def _from_version_1(fields: dict[str, Any], blank: TrackerState) -> dict[str, Any]:
    fields |= {name: fields[was] for name, was in RENAMED.items()}
    runs = fields["model.own.rows"].reshape(len(blank.trials), -1, COUNT)
    for run, name in enumerate(("weights", "wins", "losses", "means", "variances")):
        fields[f"model.own.hypotheses.{name}"] = runs[:, run]
    fields["model.own.hypotheses.changes"] = runs[:, 5:][:, KEPT_KINDS]
    for name in ("seen", "hazards", "clock", "marks", "trials_since"):
        fields[f"model.own.{name}"] = fields[f"model.own.{name}"][..., KEPT_KINDS]

    # It kept no duels, so they start from how the arms stood.
    means, own, duels = fields["model.means"], fields["model.own.means"], blank.model.duels
    fields["model.recent_wins"] = fields["model.recent_trials"] * means
    doubts, anchor = (
        fields["model.own.variances"] / (own * (1 - own)) ** 2,
        int(fields["model.traffic"].argmax()),
    )
    for arm, mean in enumerate(means):
        duel = scaled(mean, 1 - means[anchor])
        duels.believe(arm, duel, (doubts[arm] + doubts[anchor]) * spread(duel) ** 2)
    if fields["model.age"]:
        duels.move_anchor(anchor)
    return fields
