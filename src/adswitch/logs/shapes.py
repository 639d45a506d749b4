"""Bring a table of any usual shape to one: rows of a time, an arm, trials and a reward."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adswitch.logs import wide
from adswitch.logs.dates import is_date
from adswitch.logs.engine import literal
from adswitch.logs.events import METRIC, find_events, has_a_row_per_visitor
from adswitch.logs.header import AMOUNTS, TRIMMINGS, Found, context_columns, match, plain, refusal, used
from adswitch.logs.numbers import are_flags, number_sql
from adswitch.logs.options import NONE
from adswitch.logs.roles import find_roles
from adswitch.logs.selection import subtotals_sql
from adswitch.logs.table import Cell, Table

SHOWN = ("time", "arm", "reward", "trials", "probability", "visitor", "context")


@dataclass
class Shape:
    """`cells` has each role but the time, and `columns` the names to show."""

    time: tuple[int, ...]
    cells: dict[str, Cell]
    columns: dict[str, str]
    context: Sequence[str]  # The attributes' cells are context0, context1 and so on.
    amounts: bool = False
    totalled: bool = False  # A row stands for many trials.
    events: bool = False  # A row's reward need not come from its own trials.
    subtotals: str = "false"  # SQL for the rows that sum others
    flags: str = ""  # the arms' columns of 0 and 1, if nothing else is read
    remarks: list[str] = field(default_factory=list)


def shape_of(table: Table, options: Mapping[str, Any], own_arm: str) -> Shape:
    """`own_arm` names the table, if it is one of several."""
    context = context_columns(table.names, options.get("context"))
    found = find_roles(table, options, context.values(), own_arm)
    sides = wide.find_sides(table, found, used(found), options)
    _check_named(found | {role: (at,) for own in sides.values() for role, at in own.items()}, table, options)
    cells = {role: table.cell(at[0]) for role, at in found.items() if at and role not in ("time", "context")}
    cells |= {f"context{rank}": table.cell(at) for rank, at in enumerate(context.values())}
    shown = {role: ",".join(table.names[at] for at in found[role]) for role in SHOWN if found[role]}
    shape = Shape(found["time"], cells, shown, list(context), remarks=[*table.remarks])
    if sides:
        _stack(shape, table, sides)
    elif own_arm and not found["arm"]:
        cells["arm"], shown["arm"] = Cell(literal(own_arm), "VARCHAR"), "each file"
    if found["misses"]:
        cells["trials"] = cells["misses"]
        shown["trials"] = " + ".join(table.names[at] for at in found["reward"] + found["misses"])
    shape.totalled = "trials" in cells
    if found["trials"]:
        shape.subtotals = subtotals_sql(table, found["trials"][0], [*found["arm"], *found["time"]])
    _settle_money(shape, table, found, options)
    if found["event"]:
        _count_events(shape, table, found, options)
    elif found["outcome"]:
        _count_outcomes(shape, table.sample[found["outcome"][0]])
    if missing := [role for role in ("arm", "reward") if role not in cells]:
        causes = [f"cannot tell which column holds the {role}: name it with --{role}" for role in missing]
        causes += ["if each arm has a column of its own, name those with --arms"] * (len(missing) == 2)
        headless = is_date(table.names[0]) and table.names[-1].isdigit()
        raise refusal("it has no header: add one" if headless else "; ".join(causes), table.names)
    if shape.amounts:
        shown["amount"] = shown.pop("reward")
    return shape


def _check_named(found: Found, table: Table, options: Mapping[str, Any]) -> None:
    """In a log of events, an option may name one of those."""
    for option in ("time", "arm", "probability", *["trials", "reward", "amount"] * (not found["event"])):
        wanted = options.get(option)
        if (
            wanted
            and not found.get(option, found["reward"])
            and not (wanted == NONE and option in ("time", "trials"))
        ):
            raise refusal(f"no column is named {wanted!r} (--{option})", table.names)


def _stack(shape: Shape, table: Table, sides: wide.Sides) -> None:
    shape.cells.pop("test", None)  # It may be an arm's name.
    shape.cells |= wide.stacked(table, sides)
    for role in next(iter(sides.values())):
        listed = [table.names[own[role]] for own in sides.values()]
        shape.columns |= {"arm": "each column", role: ",".join(listed[:3]) + ",…" * (len(listed) > 3)}
    alone = shape.cells.keys() == {"arm", "reward"} and not shape.time
    if alone and all(are_flags(table.sample[own["reward"]]) for own in sides.values()):
        shape.flags = ", ".join(f"c{own['reward']}" for own in sides.values())


def _settle_money(shape: Shape, table: Table, found: Found, options: Mapping[str, Any]) -> None:
    money = [at for at, name in enumerate(table.names) if plain(re.sub(TRIMMINGS, "", name)) in AMOUNTS]
    stacked = shape.columns.get("arm") == "each column" and re.search(
        "|".join(AMOUNTS), plain(shape.columns["reward"])
    )
    if options.get("amount") or options.get("reward") or found["event"]:
        shape.amounts = bool(options.get("amount"))
    elif stacked or any(at in money for at in found["reward"]):
        shape.amounts = True
    elif money:
        shape.remarks.append(
            f"The column {table.names[money[0]]!r} is not used. To judge by money, name it with --amount."
        )


def _count_outcomes(shape: Shape, outcomes: Sequence[str]) -> None:
    """One row counts those who converted, and another those who did not. That one may be left blank."""
    earned, count = number_sql(*shape.cells["reward"], ".", "click"), shape.cells["trials"]
    missed = "ELSE" if len(set(outcomes)) == 2 else "WHEN 0 THEN"
    shape.cells["reward"] = count._replace(sql=f"CASE {earned} WHEN 1 THEN {count.sql} {missed} '0' END")
    shape.columns["reward"], shape.events = f"{shape.columns['trials']} where {shape.columns['reward']}", True


def _count_events(shape: Shape, table: Table, found: Found, options: Mapping[str, Any]) -> None:
    """Views are trials. The reward is one kind of event, or a column that an option names."""
    cells, [at], chosen = shape.cells, found["event"], options.get("reward") or options.get("amount")
    named = {} if chosen and "reward" in cells else {"reward": chosen}
    if "trials" not in cells and re.match(METRIC, plain(table.names[at])):
        raise refusal(
            "cannot tell which column holds the metrics' values: name it with --trials", table.names
        )
    views = None if match(table.names, options)["trials"] else options.get("trials")
    if (
        found["visitor"]
        and not (views or found["trials"])
        and has_a_row_per_visitor(table, found["visitor"][0], at)
    ):
        shape.remarks.append("No visitor has two rows, so each row is a trial. --trials can name an event.")
    elif views != NONE:
        named, shape.events = {"trials": views} | named, True
    count = cells.get("trials", Cell("1", "INTEGER"))
    for role, (event, is_it) in find_events(table, at, named, spare=cells).items():
        cells[role] = count._replace(sql=f"CASE WHEN {is_it} THEN {count.sql} ELSE '0' END")
        shape.columns[role] = f"{event} in {table.names[at]}"
