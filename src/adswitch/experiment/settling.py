"""Settle the decisions whose window has closed, and delete the old ones.

Decisions settle strictly in the order in which they were made, so the order in which rewards come changes
nothing that is settled. A visitor who returns later can still add their reward to it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from adswitch.experiment.counters import NEVER, Counters
from adswitch.experiment.records import UNPAID, Columns, Records
from adswitch.experiment.settings import DAY, Settings
from adswitch.stats.amounts import powers

# Waiting this long lets one round of work cover many decisions.
SETTLING_DELAY = 0.05
PRUNING_DELAY = 1.0
CLOCK_SKEW = 60.0  # A decision that lies further in the future was made by a faulty clock.
FIRST_CHUNK, LARGEST_CHUNK = 256, 65_536


def within(age: Any, seconds: float) -> Any:
    """Whether something of this age, or of each of these, is still inside a stretch of `seconds`."""
    return (age < seconds) & (age > -max(seconds, CLOCK_SKEW)) & (seconds > 0)


def _chunks(records: Records, start: int, stop: float) -> Iterator[Columns]:
    """In growing steps, since most rounds of work end within a few decisions."""
    size = FIRST_CHUNK
    while start < stop:
        yield records.columns(start, int(min(start + size, stop)))
        start, size = start + size, min(2 * size, LARGEST_CHUNK)


def settle(
    counters: Counters, records: Records, settings: Settings, now: float, most: float
) -> Iterator[Columns]:
    """Yield the decisions that settle."""
    window, amounts = settings.reward_window_seconds, settings.rewards == "amount"
    for columns in _chunks(records, counters.settled, min(counters.next, counters.settled + most)):
        waiting = within(now - columns["time"], window) & (amounts | (columns["reward"] == UNPAID))
        final = int(waiting.argmax()) if waiting.any() else len(columns)
        if final:
            count(counters, records, columns[:final], amounts)
            counters.settled += final
            counters.prune_at = min(counters.prune_at, _expiry(columns[0], settings, True) + PRUNING_DELAY)
            yield columns[:final]
        if final < len(columns):
            counters.settle_at = float(columns["time"][final]) + window + SETTLING_DELAY
            return
    counters.settle_at = NEVER if counters.settled == counters.next else -NEVER


def count(
    counters: Counters, records: Records, columns: Columns, amounts: bool, before: float | None = None
) -> None:
    """Add to the settled totals. A decision that is counted already comes alone, with its reward `before`."""
    arms, rewards, trials = columns["arm"], np.maximum(columns["reward"], 0), int(before is None)
    gained = rewards - (before or 0)
    decisions, earned = np.bincount(arms), np.bincount(arms, gained)
    for arm in np.flatnonzero(decisions).tolist():
        counters.settled_decisions[arm] += trials * int(decisions[arm])
        counters.settled_reward[arm] += float(earned[arm])
    shares = (
        columns["holdout"] * (columns["number"] >= counters.lift_from)
        if counters.lift_from
        else columns["holdout"]
    )
    for share in np.unique(shares[shares > 0]).tolist() if shares.any() else ():
        sides = [(shares == share) & (columns["held"] == held) for held in (0, 1)]
        added = [*(trials * side.sum(), gained[side].sum()) for side in sides]
        if amounts:
            sums = powers(rewards) - powers(np.array([before or 0.0]))
            added += [*sums[:, side].sum(axis=1) for side in sides]
        counters.groups[share] = np.add(counters.groups.get(share, 0), added).tolist()
    records.count_settled(columns, gained, trials, len(counters.decisions))


def watch_clock(counters: Counters, now: float, longest_pause: float) -> None:
    """A leap of the clock may be a fault, so nothing is deleted by it until a day has passed beyond it."""
    if counters.leapt_to is not None and now >= counters.leapt_to + DAY:
        counters.trusted_time, counters.leapt_to = counters.leapt_to, None
    if counters.trusted_time is None or now <= counters.trusted_time + longest_pause:
        counters.trusted_time, counters.leapt_to = now, None
    elif counters.leapt_to is None or now < counters.leapt_to:
        counters.leapt_to = now


def _expiry(columns: Any, settings: Settings, retained: Any) -> Any:
    kept = np.maximum(settings.retention_seconds * retained, settings.sticky_seconds)
    return columns["time"] + np.maximum(kept, columns["returned"] + settings.reward_window_seconds)


def prune(counters: Counters, records: Records, settings: Settings, counted: int, most: float) -> bool:
    """Delete old decisions that are settled and `counted`, and say whether there were any."""
    now, end, stop = counters.trusted_time, counters.kept, min(counters.settled, counted)
    assert now is not None
    counters.prune_at = -NEVER if stop > end + most else NEVER
    for columns in _chunks(records, end, min(stop, end + most)):
        expiry = _expiry(columns, settings, columns["number"] >= counters.next - records.most_retained)
        # Decisions from the future go when a later one does.
        young = (expiry > now) & (columns["time"] < now + CLOCK_SKEW)
        first_young = int(young.argmax()) if young.any() else len(columns)
        old = columns["number"][:first_young][expiry[:first_young] <= now]
        end = int(old[-1]) + 1 if len(old) else end
        if first_young < len(columns):
            counters.prune_at = float(expiry[first_young]) + PRUNING_DELAY
            break
    if end == counters.kept and counters.prune_at == -NEVER:
        counters.prune_at = now + DAY
    if counters.leapt_to is not None:
        counters.prune_at = counters.leapt_to + DAY
    if dropped := end > counters.kept:
        records.drop(counters.kept, end)
        counters.kept = end
    return dropped
