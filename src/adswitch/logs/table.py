"""One source, of whatever format, as something that SQL can select from."""

from collections.abc import Sequence
from dataclasses import dataclass

from adswitch.logs.engine import Columns, Engine
from adswitch.logs.header import Layout


@dataclass
class Table:
    """`relation` has the columns c0, c1, … in the header's order, and `spare` for a row too long."""

    engine: Engine
    name: str
    layout: Layout
    relation: str
    types: Sequence[str]
    encoding: str | None = None
    # The decimal mark, where the format itself has one.
    decimal: str | None = None
    # What a place in this source is called.
    unit: str = "row"

    def select(self, query: str) -> Columns:
        """Run a query on this table, which it calls `source`."""
        return self.engine.run(f"WITH source AS NOT MATERIALIZED ({self.relation}) {query}")

    def places(self, rows: Sequence[int]) -> list[int]:
        """Where a person finds the rows, which are counted from 1 as the queries meet them."""
        return list(rows)
