"""The decisions and claims that one transaction reads and writes, in as few statements as it can."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json, to_json

from adswitch.experiment.records import COLUMNS, UNPAID, Columns, Record, random_tokens
from adswitch.experiment.settings import DAY
from adswitch.service.ledger import totals
from adswitch.service.ledger.database import Row, Transaction

# A decision's serial is the experiment's id followed by this many bits of its number, so that each
# experiment's decisions lie together and in order.
COUNT_BITS = 43
COUNT_MASK = (1 << COUNT_BITS) - 1

STORED = ("serial", *Record._fields[1:])
OF_A_NEW_DECISION = STORED[: STORED.index("reward")]
READ = {"number": f"serial & {COUNT_MASK}", "reward": f"coalesce(reward, {UNPAID})"}
ROWS_AT_A_TIME = 1000  # While NumPy converts rows, no other thread can run.
FIELDS = ", ".join(READ.get(name, name) for name in Record._fields)
UPDATE = "ON CONFLICT (serial) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in STORED[len(OF_A_NEW_DECISION) :]
)


class Journal:
    """`recall` whatever will be looked up, and `flush` before the commit. Decisions go by their serial."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction, self.now = transaction, 0.0
        self.claims: dict[int, int] = {}
        self.known: dict[int, Record] = {}
        self.added: dict[int, Row] = {}
        self.replaced: dict[int, Record] = {}
        self.new_claims: dict[int, int] = {}
        self.described: list[Row] = []

    def recall(self, claims: Collection[int], serials: Collection[int]) -> None:
        # No join: planned on a young database, one can end up reading the whole ledger every time.
        self.claims.update(self.transaction.find("hash, serial FROM adswitch_claims WHERE hash", claims))
        selection = f"serial, {FIELDS} FROM adswitch_decisions WHERE serial"
        for serial, *fields in self.transaction.find(selection, {*serials, *self.claims.values()}):
            self.known[serial] = Record._make(fields)

    def get(self, serial: int) -> Record | None:
        if serial not in self.known and serial in self.added:
            self.known[serial] = Record(serial & COUNT_MASK, *self.added[serial][1:])
        return self.known.get(serial)

    def flush(self) -> None:
        insert = self.transaction.insert
        insert("adswitch_decisions", list(self.added.values()), columns=OF_A_NEW_DECISION)
        replaced = [
            (serial, *record._replace(reward=None if record.reward == UNPAID else record.reward)[1:])  # type: ignore[arg-type]
            for serial, record in sorted(self.replaced.items())
        ]
        insert("adswitch_decisions", replaced, UPDATE, STORED)
        on_conflict = "ON CONFLICT (hash) DO UPDATE SET serial = excluded.serial"
        insert("adswitch_claims", sorted(self.new_claims.items()), on_conflict)
        for serial in self.new_claims.values():  # Later requests of this transaction may follow a claim.
            self.get(serial)
        insert("adswitch_contexts", self.described)
        self.added, self.replaced, self.new_claims, self.described = {}, {}, {}, []


def stored_contexts(transaction: Transaction, serials: Sequence[int]) -> list[Mapping[str, Any]]:
    rows = transaction.find("serial, context FROM adswitch_contexts WHERE serial", serials)
    texts = {row[0]: row[1] for row in rows}
    return list(from_json(f"[{','.join([texts.get(serial, '{}') for serial in serials])}]"))


class StoredRecords:
    """One experiment's `Records`, in the journal of the transaction that has locked it."""

    most_retained: ClassVar[float] = math.inf
    longest_pause: ClassVar[float] = DAY
    tidied_in_passing: ClassVar[bool] = False

    def __init__(self, number: int, journal: Journal, extent: totals.Extent) -> None:
        self.id, self.journal, self.extent = number, journal, extent
        self.first_serial = number << COUNT_BITS
        self._new_token = random_tokens().__next__

    def add(
        self, number: int, time: float, arm: int, probability: float, holdout: float, held: int, pool: int
    ) -> int:
        serial, token = self.first_serial + number, self._new_token()
        self.journal.added[serial] = (serial, token, time, arm, probability, holdout, held, pool)
        return token

    def describe(self, number: int, context: Mapping[str, Any]) -> None:
        self.journal.described.append(
            (self.first_serial + number, to_json(context, ensure_ascii=True).decode())
        )

    def contexts(self, numbers: Sequence[int]) -> list[Mapping[str, Any]]:
        self.journal.flush()
        return stored_contexts(self.journal.transaction, [self.first_serial + number for number in numbers])

    def replace(self, record: Record) -> None:
        serial = self.first_serial + record.number
        self.journal.known[serial] = self.journal.replaced[serial] = record

    def claimed(self, key: Any) -> Record | None:
        serial = self.journal.claims.get(key)
        return None if serial is None else self.journal.get(serial)

    def claim(self, key: Any, number: int) -> None:
        self.journal.claims[key] = self.journal.new_claims[key] = self.first_serial + number

    def columns(self, start: int, stop: int) -> Columns:
        if start >= stop:
            return np.empty(0, COLUMNS)
        self.journal.flush()
        sql = f"SELECT {FIELDS} FROM adswitch_decisions WHERE serial >= ? AND serial < ? ORDER BY serial"
        run, ends = self.journal.transaction.run, [*range(start, stop, ROWS_AT_A_TIME), stop]
        rows = (run(sql, self.first_serial + low, self.first_serial + high) for low, high in pairwise(ends))
        return np.concatenate([np.array(some, COLUMNS) for some in rows])

    def count_settled(self, columns: Columns, gained: NDArray[np.float64], trials: int, arms: int) -> None:
        totals.add(
            self.journal.transaction, self.id, self.extent, columns, gained, trials, arms, self.journal.now
        )

    def drop(self, start: int, stop: int) -> None:
        self.journal.flush()
        for table in ("adswitch_claims", "adswitch_contexts", "adswitch_decisions"):
            sql = f"DELETE FROM {table} WHERE serial >= ? AND serial < ?"
            self.journal.transaction.run(sql, self.first_serial + start, self.first_serial + stop)
