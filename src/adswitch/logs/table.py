"""One source, of whatever format, as something that SQL can select from."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from adswitch.logs.engine import Columns, Engine, literal
from adswitch.logs.header import Found, match, plain

SAMPLE = 1000  # The first rows, which show how a table is laid out.


class Cell(NamedTuple):
    sql: str
    type: str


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
    remarks: list[str] = field(default_factory=list)
    refinements: list[str] = field(default_factory=list)
    siblings: Sequence[Table] = field(default=(), repr=False, compare=False)  # all tables of its log
    answers: dict[str, Columns] = field(default_factory=dict)

    @property
    def options(self) -> Mapping[str, Any]:
        return self.engine.options

    @property
    def keys(self) -> list[str]:
        return list(map(plain, self.names))

    def match(self, taken: Collection[int] = ()) -> Found:
        return match(self.names, self.options, taken)

    def sql(self, query: str, placed: bool = False) -> str:
        """A query on this table, which it calls `raw`. Counting each row's `place` takes time."""
        raw = f"SELECT {self.place if placed else 0} AS place, * FROM ({self.relation})"
        for clauses in self.refinements:
            raw = f"FROM ({raw}) {clauses}"
        return f"WITH raw AS NOT MATERIALIZED ({raw}) {query}"

    def select(self, query: str, placed: bool = False) -> Columns:
        return self.engine.run(self.sql(query, placed))

    def values(self, query: str) -> list[Any]:
        """What a query of one column gives."""
        [column] = self.select(query).values()
        return list(column.tolist())

    def refine(self, clauses: str) -> None:
        """From now on, pass the rows through these clauses, which follow a FROM."""
        self.refinements.append(clauses)
        vars(self).pop("sample", None)

    def cell(self, at: int) -> Cell:
        return Cell(f"c{at}", self.types[at])

    @cached_property
    def sample(self) -> list[list[str]]:
        return self.first_cells([f"c{at}" for at in range(len(self.names))])

    def first_cells(self, cells: Sequence[str]) -> list[list[str]]:
        listed = ", ".join(f"({cell})::VARCHAR AS x{at}" for at, cell in enumerate(cells))
        found = self.select(f"SELECT {listed} FROM (FROM raw LIMIT {SAMPLE})")
        return [[(cell or "").strip() for cell in column.tolist()] for column in found.values()]

    def ask_all(self, query: str, **columns: int) -> list[Columns]:
        """Ask each of the log's tables that has columns of these names, once. The query has {} for each."""
        wanted, answers = {key: self.names[at] for key, at in columns.items()}, []
        for table in (each for each in self.siblings if {*wanted.values()} <= {*each.names}):
            own = query.format_map({key: f"c{table.names.index(name)}" for key, name in wanted.items()})
            if own not in table.answers:
                table.answers[own] = table.select(own)
            answers.append(table.answers[own])
        return answers

    def holds_objects(self, at: int) -> bool:
        return any(re.match(r"""\{\s*["']""", cell) for cell in self.sample[at])

    def unfold(self) -> None:
        """Objects in cells, such as an event's properties, give a column for each of their keys."""
        for at in [*filter(self.holds_objects, range(len(self.names)))][:20]:
            nested, first = f"try_cast(c{at} AS JSON)", len(self.names)
            listed = f"SELECT DISTINCT unnest(json_keys({nested})) AS key FROM (FROM raw LIMIT {SAMPLE})"
            keys = self.values(f"{listed} ORDER BY key LIMIT 200")
            paths = enumerate(
                (literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys), first
            )
            self.refine("SELECT *" + "".join(f", {nested} ->> {path} AS c{n}" for n, path in paths))
            self.names = [*self.names, *(f"{self.names[at]}.{key}" for key in keys)]
            self.types = [*self.types, *["VARCHAR"] * len(keys)]

    def lines(self, places: Collection[int]) -> dict[int, int]:
        """Where a person finds the rows with these places."""
        return {place: place for place in places}


def open_typed(engine: Engine, name: str, reader: str, rough_rows: int | None = None) -> Table:
    """What DuckDB's `reader` gives, with its own names and types."""
    described = engine.run(f"DESCRIBE FROM {reader}")
    names, types = list(described["column_name"]), list(described["column_type"])
    columns = ", ".join(f"#{at + 1} AS c{at}" for at in range(len(names)))
    if rough_rows is None:
        rough_rows = int(engine.run(f"SELECT count(*) AS n FROM {reader}")["n"][0])
    relation = f"SELECT {columns}, NULL::VARCHAR AS spare FROM {reader}"
    return Table(engine, name, [name.strip().lstrip("\ufeff") for name in names], types, relation, rough_rows)
