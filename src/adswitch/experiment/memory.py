"""Decisions kept in memory, as packed rows that the garbage collector need not visit."""

import struct
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from adswitch.experiment.records import COLUMNS, UNPAID, Columns, Record, random_tokens
from adswitch.experiment.settings import DAY

ROW = struct.Struct("<" + "".join("d" if COLUMNS[name].kind == "f" else "q" for name in Record._fields))
_pack, _SIZE = ROW.pack, ROW.size


class Memory:
    most_retained: ClassVar[float] = 10_000
    longest_pause: ClassVar[float] = 30 * DAY
    tidied_in_passing: ClassVar[bool] = True

    def __init__(self, first: int = 0, rows: bytes = b"") -> None:
        self.first, self.rows = first, bytearray(rows)
        self.claims: OrderedDict[Hashable, int] = OrderedDict()  # oldest first
        self.described: dict[int, Mapping[str, Any]] = {}
        self.reseed()

    def reseed(self) -> None:
        self._new_token = random_tokens().__next__

    def add(
        self, number: int, time: float, arm: int, probability: float, holdout: float, held: int, pool: int
    ) -> int:
        token = self._new_token()
        self.rows += _pack(number, token, time, arm, probability, holdout, held, pool, UNPAID, 0.0, 0)
        return token

    def describe(self, number: int, context: Mapping[str, Any]) -> None:
        self.described[number] = context

    def contexts(self, numbers: Sequence[int]) -> list[Mapping[str, Any]]:
        return [self.described.get(number) or {} for number in numbers]

    def get(self, number: int) -> Record | None:
        offset = (number - self.first) * _SIZE
        return (
            tuple.__new__(Record, ROW.unpack_from(self.rows, offset))
            if 0 <= offset < len(self.rows)
            else None
        )

    def replace(self, record: Record) -> None:
        ROW.pack_into(self.rows, (record.number - self.first) * _SIZE, *record)

    def claimed(self, key: Hashable) -> Record | None:
        number = self.claims.get(key)
        return None if number is None else self.get(number)

    def claim(self, key: Hashable, number: int) -> None:
        if self.claims.setdefault(key, number) != number:
            self.claims[key] = number
            self.claims.move_to_end(key)

    def columns(self, start: int, stop: int) -> Columns:
        return np.frombuffer(self.rows[(start - self.first) * _SIZE : (stop - self.first) * _SIZE], COLUMNS)

    def count_settled(self, columns: Columns, gained: NDArray[np.float64], trials: int, arms: int) -> None:
        pass

    def drop(self, start: int, stop: int) -> None:
        del self.rows[: (stop - start) * _SIZE]
        self.first = stop
        for number in range(start, stop) if self.described else ():
            self.described.pop(number, None)
        while self.claims:
            key, number = self.claims.popitem(last=False)
            if number >= stop:
                self.claims[key] = number
                self.claims.move_to_end(key, last=False)
                break
