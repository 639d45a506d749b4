"""Settled decisions and totals as CSV that `analyze` and `replay` read with no options."""

from collections.abc import Iterator
from functools import lru_cache

from adswitch.cells import as_csv
from adswitch.experiment.results import iso_time
from adswitch.logs.header import context_column
from adswitch.service.ledger import totals
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.journal import COUNT_BITS, stored_contexts
from adswitch.service.ledger.ledger import Reading
from adswitch.service.ledger.store import stored_settings

ROWS_AT_A_TIME = 500


def _reward_column(reading: Reading) -> str:
    return "amount" if reading.snapshot.settings.rewards == "amount" else "reward"


def decisions_csv(database: Database, reading: Reading) -> Iterator[str]:
    counters, first = reading.snapshot.counters, reading.id << COUNT_BITS
    names = [arm.name for arm in reading.snapshot.settings.arms]
    spelt = lru_cache(1)(iso_time)  # The decisions of one transaction share their time.
    pool = ", pool" if counters.pools else ""
    attributes = reading.snapshot.settings.attributes
    columns = ["time", "arm", _reward_column(reading), "probability", *["among"] * bool(pool)]
    yield as_csv([[*columns, *map(context_column, attributes)]])
    # Each part is a transaction of its own, so that none stays open for a slow reader.
    for start in range(first + counters.kept, first + counters.settled, ROWS_AT_A_TIME):
        with database.read() as transaction:
            rows = transaction.run(
                f"SELECT serial, time, arm, CASE WHEN reward > 0 THEN reward ELSE 0.0 END, probability{pool}"
                " FROM adswitch_decisions WHERE serial >= ? AND serial < ? ORDER BY serial",
                start,
                min(start + ROWS_AT_A_TIME, first + counters.settled),
            )
            contexts = (
                stored_contexts(transaction, [row[0] for row in rows]) if attributes else [{}] * len(rows)
            )
        yield as_csv(
            (spelt(time, "microseconds"), names[arm], *rest, *map(context.get, attributes))
            for (_, time, arm, *rest), context in zip(rows, contexts, strict=True)
        )


def totals_csv(database: Database, reading: Reading) -> Iterator[str]:
    with database.read() as transaction:
        names = [arm.name for arm in stored_settings(transaction, reading.id).arms]
        rows = totals.read(transaction, reading.id, at_least=1000)
    yield f"time,arm,trials,{_reward_column(reading)}\n"
    yield as_csv((iso_time(start / 1000), names[arm], *rest) for _, start, arm, *rest in rows)
