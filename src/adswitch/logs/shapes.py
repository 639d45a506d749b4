"""Bring a table of any usual shape to one: rows of a time, an arm, trials and a reward."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adswitch.logs import wide
from adswitch.logs.dates import is_date
from adswitch.logs.engine import literal
from adswitch.logs.events import find_events
from adswitch.logs.header import AMOUNTS, TRIMMINGS, Found, context_columns, plain, refusal
from adswitch.logs.numbers import are_flags, number_sql
from adswitch.logs.roles import counts_outcomes, find_roles, used
from adswitch.logs.table import Cell, Table

SHOWN = ("time", "arm", "reward", "trials", "misses", "probability", "visitor", "context")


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
    flags: str = ""  # the arms' columns of 0 and 1, if nothing else is read
    remarks: list[str] = field(default_factory=list)


def shape_of(table: Table, options: Mapping[str, Any], own_arm: str) -> Shape:
    """`own_arm` names the table, if it is one of several."""
    context = context_columns(table.names, options.get("context"))
    found = find_roles(table, options, context.values(), own_arm)
    cells = {role: table.cell(at[0]) for role, at in found.items() if at and role not in ("time", "context")}
    cells |= {f"context{rank}": table.cell(at) for rank, at in enumerate(context.values())}
    shown = {role: ",".join(table.names[at] for at in found[role]) for role in SHOWN if found[role]}
    shape = Shape(found["time"], cells, shown, list(context))
    if found["misses"] and found["reward"]:
        cells["trials"], shown["trials"] = cells["misses"], f"{shown['reward']} + {shown.pop('misses')}"
    sides = {} if found["arm"] else wide.find_sides(table, found, used(found), options, own_arm)
    arms = {arm: {role: table.cell(at) for role, at in own.items()} for arm, own in sides.items()}
    for role in next(iter(sides.values()), ()):
        listed = [table.names[own[role]] for own in sides.values()]
        shown |= {"arm": "each column", role: ",".join(listed[:3]) + ",…" * (len(listed) > 3)}
    shape.totalled = "trials" in shown
    _settle_money(shape, table, found, options)
    if found["event"]:
        _count_events(shape, table, found["event"][0], list(arms.values()) or [cells], options)
    elif not shape.amounts and counts_outcomes(table, found):
        earned, count = number_sql(*cells["reward"], ".", "click"), cells["trials"]
        cells["reward"] = count._replace(sql=f"CASE {earned} WHEN 1 THEN {count.sql} WHEN 0 THEN '0' END")
        shape.events = True
    if sides:
        cells |= wide.stacked(arms)
        alone = cells.keys() == {"arm", "reward"} and not shape.time
        if alone and all(are_flags(table.sample[own["reward"]]) for own in sides.values()):
            shape.flags = ", ".join(own["reward"].sql for own in arms.values())
    elif own_arm and not found["arm"]:
        cells["arm"], shown["arm"] = Cell(literal(own_arm), "VARCHAR"), "each file"
    if missing := [role for role in ("arm", "reward") if role not in cells]:
        causes = [f"cannot tell which column holds the {role}: name it with --{role}" for role in missing]
        causes += ["if each arm has a column of its own, name those with --arms"] * (len(missing) == 2)
        headless = any(map(is_date, table.names[:1])) and table.names[-1].isdigit()
        raise refusal("it has no header: add one" if headless else "; ".join(causes), table.names)
    if shape.amounts:
        shown["amount"] = shown.pop("reward")
    return shape


def _settle_money(shape: Shape, table: Table, found: Found, options: Mapping[str, Any]) -> None:
    money = [at for at, name in enumerate(table.names) if plain(re.sub(TRIMMINGS, "", name)) in AMOUNTS]
    if options.get("amount") or options.get("reward") or found["event"]:
        shape.amounts = bool(options.get("amount"))
    elif any(at in money for at in found["reward"]):
        shape.amounts = True
    elif money:
        shape.remarks.append(
            f"The column {table.names[money[0]]!r} is not used. To judge by money, name it with --amount."
        )


def _count_events(
    shape: Shape, table: Table, at: int, arms: Sequence[dict[str, Cell]], options: Mapping[str, Any]
) -> None:
    """Views are trials. The reward is one kind of event, or a column that an option names."""
    roles = ["trials"] + ["reward"] * (
        not ("reward" in shape.cells and (options.get("reward") or shape.amounts))
    )
    named = {role: None if role in shape.cells else options.get(role) for role in roles}
    events = find_events(table, at, named, spare=shape.cells)
    for cells in arms:
        count = cells.get("trials", Cell("1", "INTEGER"))
        for role, (event, is_it) in events.items():
            cells[role] = count._replace(sql=f"CASE WHEN {is_it} THEN {count.sql} ELSE '0' END")
            shape.columns[role] = f"{event} in {table.names[at] or 'the first column'}"
    shape.events = True
