"""One source, of whatever format, as something that SQL can select from."""

from collections.abc import Sequence
from dataclasses import dataclass

from adswitch.logs.engine import Columns, Engine


@dataclass
class Table:
    """`relation` has the columns c0, c1, … in the order of `names`, and `spare` for a row too long."""

    engine: Engine
    name: str
    names: Sequence[str]
    types: Sequence[str]
    relation: str
    rough_rows: int
    encoding: str | None = None
    decimal: str | None = None  # the decimal mark, where the format itself has one
    unit: str = "row"  # what a place in this source is called
    serial_1970: int = 25_569  # 1 January 1970, as a spreadsheet numbers its days
    place: str = "row_number() OVER ()"

    def select(self, query: str, placed: bool = False) -> Columns:
        """Run a query on this table, which it calls `raw`. Counting each row's `place` takes time."""
        raw = f"SELECT {self.place if placed else 0} AS place, * FROM ({self.relation})"
        return self.engine.run(f"WITH raw AS NOT MATERIALIZED ({raw}) {query}")

    def first_cells(self, cells: Sequence[str], rows: int = 1000) -> list[list[str]]:
        listed = ", ".join(f"({cell})::VARCHAR AS x{at}" for at, cell in enumerate(cells))
        found = self.select(f"SELECT {listed} FROM (FROM raw LIMIT {rows})")
        return [[(cell or "").strip() for cell in column.tolist()] for column in found.values()]

    def lines(self, places: Sequence[int]) -> list[int]:
        """Where a person finds the rows with these places."""
        return list(places)
