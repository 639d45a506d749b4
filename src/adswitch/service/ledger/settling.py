"""Teach the policy from decisions whose outcome is final, and drop the old ones.

A decision is final once it has a reward or its window has closed. They are settled strictly in the order
in which they were made, so neither the order nor the delay of rewards changes what is learned.
"""

from collections.abc import Collection

from adswitch.service.ledger import totals
from adswitch.service.ledger.database import Row, Transaction
from adswitch.service.ledger.experiment import NEVER, Experiment

# Waiting this long lets one round of work cover many decisions.
SETTLING_DELAY = 0.05
PRUNING_DELAY = 1.0


def settle_by(experiment: Experiment, time: float) -> None:
    experiment.progress.settle_at = min(experiment.progress.settle_at, time + SETTLING_DELAY)


def _first_young(
    transaction: Transaction, start: int, stop: int, most: int, cutoff: float, condition: str = "TRUE"
) -> tuple[int, float]:
    """Where a round of work on at most `most` serials must end, and the time of the decision there."""
    end = min(stop, start + most)
    for serial, time in transaction.run(
        "SELECT serial, time FROM adswitch_decisions WHERE serial >= ? AND serial < ?"
        f" AND time > ? AND {condition} ORDER BY serial LIMIT 1",
        start,
        end,
        cutoff,
    ):
        return serial, time
    return end, NEVER if end == stop else -NEVER


def find_decisions(transaction: Transaction, serials: Collection[int]) -> dict[int, Row]:
    columns = "serial, token, time, arm, probability, holdout, held, reward"
    return {
        row[0]: row for row in transaction.find(f"{columns} FROM adswitch_decisions WHERE serial", serials)
    }


def outcomes(transaction: Transaction, start: int, end: int) -> list[Row]:
    return transaction.run(
        "SELECT time, arm, coalesce(reward, 0.0), holdout, held FROM adswitch_decisions"
        " WHERE serial >= ? AND serial < ? ORDER BY serial",
        start,
        end,
    )


def teach(experiment: Experiment, outcomes: list[Row]) -> None:
    update, changes = experiment.policy.update, experiment.policy.changes
    known, learns_from_holdout = len(changes), experiment.adjustable
    for time, place, reward, _, held in outcomes:
        if learns_from_holdout or not held:
            update(place, reward)
        if len(changes) > known:
            known, (_, previous, best) = len(changes), changes[-1]
            experiment.progress.noticed = None if previous is None or best is None else (time, previous, best)


def settle(transaction: Transaction, experiment: Experiment, now: float, most: int) -> None:
    progress, window = experiment.progress, experiment.settings.reward_window_seconds
    end, time = _first_young(
        transaction, progress.settled, progress.next, most, now - window, "reward IS NULL"
    )
    settle_at = time + window + SETTLING_DELAY
    experiment.changed |= end > progress.settled or settle_at != progress.settle_at
    progress.settle_at = settle_at
    if end == progress.settled:
        return
    rows = outcomes(transaction, progress.settled, end)
    teach(experiment, rows)
    for _, _, reward, share, held in rows:
        if share:
            group = progress.groups.setdefault(share, [0, 0, 0, 0])
            group[2 * held] += 1
            group[2 * held + 1] += reward
    totals.add(transaction, experiment, rows)
    progress.settled = end
    progress.prune_at = min(progress.prune_at, rows[0][0] + _lifetime(experiment) + PRUNING_DELAY)


def _lifetime(experiment: Experiment) -> float:
    settings = experiment.settings
    return max(settings.retention_seconds, settings.sticky_seconds, settings.reward_window_seconds)


def prune(transaction: Transaction, experiment: Experiment, now: float, most: int) -> None:
    progress, lifetime = experiment.progress, _lifetime(experiment)
    end, time = _first_young(transaction, progress.kept, progress.settled, most, now - lifetime)
    progress.prune_at = time + lifetime + PRUNING_DELAY
    drop(transaction, experiment, end)


def drop(transaction: Transaction, experiment: Experiment, end: int) -> None:
    """Remove the decisions below the serial `end`, with their visitors and request ids."""
    for table in ("adswitch_claims", "adswitch_decisions"):
        transaction.run(
            f"DELETE FROM {table} WHERE serial >= ? AND serial < ?", experiment.progress.kept, end
        )
    experiment.progress.kept = end
    experiment.changed = experiment.must_store_policy = True  # It could not be replayed from these.
