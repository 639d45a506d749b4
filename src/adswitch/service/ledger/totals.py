"""Trials and reward per period and arm. They outlive the decisions, and their periods widen with age."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adswitch.experiment.counters import NEVER
from adswitch.experiment.records import Columns
from adswitch.experiment.results import iso_time
from adswitch.experiment.settings import MOST_ARMS
from adswitch.service.ledger.database import Database, Row, Transaction
from adswitch.service.replies import History

# Periods and their starts are in milliseconds. Each divides the next, so that they merge exactly.
PERIODS = (10, 50, 250, *(1000 * seconds for seconds in (1, 5, 15, 60, 300, 900, 3600, 21_600, 86_400)))
MOST_PERIODS = 2400
MOST_ROWS = 100_000
HISTORY_POINTS = 90


@dataclass
class Extent:
    """The length of an experiment's periods, and the times that they cover."""

    period: int = 1
    first_time: float = NEVER
    last_time: float = -NEVER


def add(
    transaction: Transaction,
    number: int,
    extent: Extent,
    settled: Columns,
    gained: NDArray[np.float64],
    trials: int,
    arms: int,
    now: float,
) -> None:
    """Count what these decisions have `gained`, and `trials` for each."""
    times = np.minimum(settled["time"], now)  # One from the future would widen the periods for good.
    extent.first_time = min(extent.first_time, float(times.min()))
    extent.last_time = max(extent.last_time, float(times.max()))
    span, most = 1000 * (extent.last_time - extent.first_time), min(MOST_PERIODS, MOST_ROWS // arms)
    period = next((period for period in PERIODS if span < period * most), PERIODS[-1])
    if period > extent.period:
        _widen(transaction, number, period)
    period = extent.period = max(period, extent.period)
    cells, cell_of = np.unique(1000 * times // period * MOST_ARMS + settled["arm"], return_inverse=True)
    counts, rewards = np.bincount(cell_of), np.bincount(cell_of, gained)
    transaction.insert(
        "adswitch_totals",
        [
            (number, period, cell // MOST_ARMS * period, cell % MOST_ARMS, trials * count, reward)
            for cell, count, reward in zip(map(int, cells), counts.tolist(), rewards.tolist(), strict=True)
        ],
        "ON CONFLICT (experiment, period, start, arm) DO UPDATE SET"
        " trials = adswitch_totals.trials + excluded.trials,"
        " reward = adswitch_totals.reward + excluded.reward",
    )


def _widen(transaction: Transaction, number: int, period: int) -> None:
    transaction.run(
        f"INSERT INTO adswitch_totals SELECT experiment, {period}, start / {period} * {period}, arm,"
        " sum(trials), sum(reward) FROM adswitch_totals WHERE experiment = ? GROUP BY 1, 3, 4",
        number,
    )
    transaction.run("DELETE FROM adswitch_totals WHERE experiment = ? AND period < ?", number, period)


def read(transaction: Transaction, number: int, at_least: int = 1) -> list[Row]:
    """Rows of period, start, arm, trials and reward, oldest first. Starts are rounded to `at_least`."""
    return transaction.run(
        f"SELECT max(period), start / {at_least} * {at_least}, arm, CAST(sum(trials) AS BIGINT), sum(reward)"
        " FROM adswitch_totals WHERE experiment = ? GROUP BY 2, 3 ORDER BY 2, 3",
        number,
    )


def history(database: Database, number: int, names: Sequence[str]) -> History:
    """The totals of the arms with these `names`, merged into few enough periods to draw."""
    with database.read() as transaction:
        rows = np.array(read(transaction, number), float).reshape(-1, 5)
    lengths, starts, arms, trials, rewards = rows[rows[:, 2] < len(names)].T  # An arm may be newer.
    first, last, length = (starts[0], starts[-1], lengths[0]) if len(starts) else (0, -1, 1)
    length *= max(1, math.ceil((last - first + length) / length / HISTORY_POINTS))
    times = np.arange(first, last + 1, length)

    def by_arm(values: NDArray[np.float64]) -> dict[str, list[float]]:
        table = np.zeros((len(names), len(times)))
        np.add.at(table, (arms.astype(int), ((starts - first) // length).astype(int)), values)
        return dict(zip(names, table.tolist(), strict=True))

    return {
        "period_seconds": float(length / 1000),
        "times": [iso_time(time / 1000, "milliseconds") for time in times.tolist()],
        "trials": by_arm(trials),
        "reward": by_arm(rewards),
    }
