"""Trials and reward per period and arm. They outlive the decisions, and their periods widen with age."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from adswitch.service.ledger.database import Row, Transaction
from adswitch.service.ledger.experiment import Experiment

# Periods and their starts are in milliseconds. Each divides the next, so that they merge exactly.
# The statistics trust no single period far, so even a trial run of seconds needs many.
PERIODS = (10, 50, 250, *(1000 * seconds for seconds in (1, 5, 15, 60, 300, 900, 3600, 21_600, 86_400)))
MOST_PERIODS = 2400
MOST_ROWS = 100_000


def iso_time(time: float, timespec: str = "seconds") -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


def add(transaction: Transaction, experiment: Experiment, settled: Sequence[Row]) -> None:
    """Count rows that begin with a time, an arm and a reward."""
    progress = experiment.progress
    times = [progress.first_time, *(row[0] for row in settled)]  # Out of order, if a clock was set back.
    progress.first_time, progress.last_time = min(times), max(progress.last_time, *times[1:])
    span = 1000 * (progress.last_time - progress.first_time)
    most = min(MOST_PERIODS, MOST_ROWS // len(progress.decisions))
    period = next((period for period in PERIODS if span < period * most), PERIODS[-1])
    if period > progress.period:
        _widen(transaction, experiment, period)
    period = progress.period
    rewards: defaultdict[tuple[float, int], list[float]] = defaultdict(list)
    for row in settled:
        rewards[1000 * row[0] // period, row[1]].append(row[2])
    transaction.insert(
        "adswitch_totals",
        [
            (experiment.id, period, int(index) * period, place, len(values), sum(values))
            for (index, place), values in rewards.items()
        ],
        "ON CONFLICT (experiment, period, start, arm) DO UPDATE SET"
        " trials = adswitch_totals.trials + excluded.trials,"
        " reward = adswitch_totals.reward + excluded.reward",
    )


def _widen(transaction: Transaction, experiment: Experiment, period: int) -> None:
    transaction.run(
        f"INSERT INTO adswitch_totals SELECT experiment, {period}, start / {period} * {period}, arm,"
        " sum(trials), sum(reward) FROM adswitch_totals WHERE experiment = ? GROUP BY 1, 3, 4",
        experiment.id,
    )
    transaction.run("DELETE FROM adswitch_totals WHERE experiment = ? AND period < ?", experiment.id, period)
    experiment.progress.period = period


def read(transaction: Transaction, number: int, at_least: int = 1) -> list[Row]:
    """Rows of period, start, arm, trials and reward, oldest first. Starts are rounded to `at_least`."""
    return transaction.run(
        f"SELECT max(period), start / {at_least} * {at_least}, arm, CAST(sum(trials) AS BIGINT), sum(reward)"
        " FROM adswitch_totals WHERE experiment = ? GROUP BY 2, 3 ORDER BY 2, 3",
        number,
    )
