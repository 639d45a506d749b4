"""Settle the decisions whose window has closed, and delete the old ones.

Decisions settle strictly in the order in which they were made, so the order in which rewards come changes
nothing that is settled. A visitor who returns later can still add their reward to it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from adswitch.experiment.progress import NEVER, Progress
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
    progress: Progress, records: Records, settings: Settings, now: float, most: float
) -> Iterator[Columns]:
    """Yield the decisions that settle."""
    window, amounts = settings.reward_window_seconds, settings.rewards == "amount"
    for columns in _chunks(records, progress.settled, min(progress.next, progress.settled + most)):
        waiting = within(now - columns["time"], window) & (amounts | (columns["reward"] == UNPAID))
        final = int(waiting.argmax()) if waiting.any() else len(columns)
        if final:
            count(progress, records, columns[:final], amounts)
            progress.settled += final
            progress.prune_at = min(progress.prune_at, _expiry(columns[0], settings, True) + PRUNING_DELAY)
            yield columns[:final]
        if final < len(columns):
            progress.settle_at = float(columns["time"][final]) + window + SETTLING_DELAY
            return
    progress.settle_at = NEVER if progress.settled == progress.next else -NEVER


def count(
    progress: Progress, records: Records, columns: Columns, amounts: bool, before: float | None = None
) -> None:
    """Add to the settled totals. A decision that is counted already comes alone, with its reward `before`."""
    arms, rewards, trials = columns["arm"], np.maximum(columns["reward"], 0), int(before is None)
    gained = rewards - (before or 0)
    decisions, earned = np.bincount(arms), np.bincount(arms, gained)
    for arm in np.flatnonzero(decisions).tolist():
        progress.settled_decisions[arm] += trials * int(decisions[arm])
        progress.settled_reward[arm] += float(earned[arm])
    shares = (
        columns["holdout"] * (columns["number"] >= progress.lift_from)
        if progress.lift_from
        else columns["holdout"]
    )
    for share in np.unique(shares[shares > 0]).tolist() if shares.any() else ():
        sides = [(shares == share) & (columns["held"] == held) for held in (0, 1)]
        added = [each for side in sides for each in (trials * side.sum(), gained[side].sum())]
        if amounts:
            sums = powers(rewards) - powers(np.array([before or 0.0]))
            added += [each for side in sides for each in sums[:, side].sum(axis=1)]
        progress.groups[share] = np.add(progress.groups.get(share, 0), added).tolist()
    records.count_settled(columns, gained, trials, len(progress.decisions))


def watch_clock(progress: Progress, now: float, longest_pause: float) -> None:
    """A leap of the clock may be a fault, so nothing is deleted by it until a day has passed beyond it."""
    if progress.leapt_to is not None and now >= progress.leapt_to + DAY:
        progress.trusted_time, progress.leapt_to = progress.leapt_to, None
    if progress.trusted_time is None or now <= progress.trusted_time + longest_pause:
        progress.trusted_time, progress.leapt_to = now, None
    elif progress.leapt_to is None or now < progress.leapt_to:
        progress.leapt_to = now


def _expiry(columns: Any, settings: Settings, retained: Any) -> Any:
    kept = np.maximum(settings.retention_seconds * retained, settings.sticky_seconds)
    return columns["time"] + np.maximum(kept, columns["returned"] + settings.reward_window_seconds)


def prune(progress: Progress, records: Records, settings: Settings, counted: int, most: float) -> bool:
    """Delete old decisions that are settled and `counted`, and say whether there were any."""
    now, end, stop = progress.trusted_time, progress.kept, min(progress.settled, counted)
    assert now is not None
    progress.prune_at = -NEVER if stop > end + most else NEVER
    for columns in _chunks(records, end, min(stop, end + most)):
        expiry = _expiry(columns, settings, columns["number"] >= progress.next - records.most_retained)
        # Decisions from the future go when a later one does.
        young = (expiry > now) & (columns["time"] < now + CLOCK_SKEW)
        first_young = int(young.argmax()) if young.any() else len(columns)
        old = columns["number"][:first_young][expiry[:first_young] <= now]
        end = int(old[-1]) + 1 if len(old) else end
        if first_young < len(columns):
            progress.prune_at = float(expiry[first_young]) + PRUNING_DELAY
            break
    if end == progress.kept and progress.prune_at == -NEVER:
        progress.prune_at = now + DAY
    if progress.leapt_to is not None:
        progress.prune_at = progress.leapt_to + DAY
    if dropped := end > progress.kept:
        records.drop(progress.kept, end)
        progress.kept = end
    return dropped
