"""Settled decisions and totals as CSV that `analyze` and `replay` read with no options."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from adswitch.cells import as_text
from adswitch.service.ledger import totals
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.ledger import Snapshot
from adswitch.service.ledger.store import stored_settings

ROWS_AT_A_TIME = 5000


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def decisions_csv(database: Database, snapshot: Snapshot) -> Iterator[str]:
    names = [as_text(arm.name) for arm in snapshot.settings.arms]
    iso_time = lru_cache(1)(totals.iso_time)  # The decisions of one transaction share their time.
    yield "time,arm,reward,probability\n"
    # Settled rows never change, so no transaction has to stay open for a slow reader.
    for start in range(snapshot.progress.kept, snapshot.progress.settled, ROWS_AT_A_TIME):
        with database.read() as transaction:
            rows = transaction.run(
                "SELECT time, arm, coalesce(reward, 0.0), probability FROM adswitch_decisions"
                " WHERE serial >= ? AND serial < ? ORDER BY serial",
                start,
                min(start + ROWS_AT_A_TIME, snapshot.progress.settled),
            )
        yield _csv((iso_time(time, "microseconds"), names[arm], *rest) for time, arm, *rest in rows)


def totals_csv(database: Database, snapshot: Snapshot) -> Iterator[str]:
    with database.read() as transaction:
        names = [as_text(arm.name) for arm in stored_settings(transaction, snapshot.id).arms]
        rows = totals.read(transaction, snapshot.id, at_least=1000)
    yield "time,arm,trials,reward\n"
    yield _csv((totals.iso_time(start / 1000), names[arm], *rest) for _, start, arm, *rest in rows)
