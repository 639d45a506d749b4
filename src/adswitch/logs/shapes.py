"""Bring a table of any usual shape to one: rows of a time, an arm, trials and a reward."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adswitch.logs.dates import is_date
from adswitch.logs.engine import literal
from adswitch.logs.header import (
    AMOUNTS,
    EVENT_COLUMNS,
    TRIMMINGS,
    USUAL,
    Found,
    context_columns,
    match,
    plain,
)
from adswitch.logs.log import pick_arms
from adswitch.logs.table import Table

# In one file these may be the arm. Files of one arm each have them as a breakdown.
PERHAPS_ARM = "segment condition bucket cohort experiment subject subjectline adsetname campaignname campaign"
VIEWS = (
    r"(ad|page|experiment|variant)?(view(ed)?|impression|expos(ure|ed)|shown?|display)|visit|sent|delivered"
)
REWARDS = (r"(ad|link|button|cta)?click(ed)?", r"conver(sion|t|ted)", r"purchased?|order|signup")
RATE = r"(?i)(?<![a-z])(ctr|cvr|rate)(?![a-z])|%"
YES_OR_NO = r"(?i)|[01]([.,]0+)?|true|false|yes|no|wahr|falsch"


@dataclass
class Shape:
    """`cells` has the SQL and the type of each role but the time, and `columns` the names to show."""

    time: tuple[int, ...]
    cells: dict[str, tuple[str, str]]
    columns: dict[str, str]
    remarks: list[str] = field(default_factory=list)
    events: bool = False  # Views and rewards have rows of their own.
    amounts: bool = False
    flags: str = ""  # the arms' columns of 0 and 1, if nothing else is read
    context: Sequence[str] = ()  # The attributes' cells are context0, context1 and so on.


def shape_of(
    table: Table, sample: Sequence[Sequence[str]], options: Mapping[str, Any], own_arm: str
) -> Shape:
    """`sample` has the first cells of each column. `own_arm` names the table, if it is one of several."""
    names, context = table.names, context_columns(table.names, options.get("context"))
    keys = ["" if at in context.values() else plain(name) for at, name in enumerate(names)]
    event = _event_column(keys, sample, options)
    found = match(names, options, [*context.values(), *[event] * (event is not None)])  # type: ignore[list-item]
    if options.get("amount") and not found["reward"]:
        raise ValueError(_listing(f"no column is named {options['amount']!r} (--amount)", names))
    chosen = options.get("reward") or options.get("amount")
    money = [
        at for at, name in enumerate(names) if not chosen and plain(re.sub(TRIMMINGS, "", name)) in AMOUNTS
    ]
    amounts = bool(options.get("amount")) or (event is None and any(at in money for at in found["reward"]))
    for role, at in found.items():
        if options.get(role) and not at and (event is None or role not in ("trials", "reward")):
            raise ValueError(_listing(f"no column is named {options[role]!r} (--{role})", names))
    if not (found["arm"] or own_arm):
        found["arm"] = tuple(keys.index(name) for name in PERHAPS_ARM.split() if name in keys)[:1]
    _settle_time(found, [[] if at in context.values() else cells for at, cells in enumerate(sample)], options)
    if not (found["time"] or options.get("trials")) and _has_a_row_per_user(found, keys, sample):
        found["trials"] = ()
    _check(found, names)
    cells = {role: (f"c{at[0]}", table.types[at[0]]) for role, at in found.items() if at and role != "time"}
    shown = {
        role: ",".join(names[at] for at in found[role]) for role in USUAL if found[role] and role != "pool"
    }
    shape = Shape(found["time"], cells, shown, amounts=amounts)
    if event is not None:
        _read_events(shape, table, event, sample[event], options)
    if "arm" not in cells and not _read_side_by_side(shape, table, found, sample, options) and own_arm:
        cells["arm"], shown["arm"] = (literal(own_arm), "VARCHAR"), "each file"
    if missing := [role for role in ("arm", "reward") if role not in cells]:
        causes = [f"cannot tell which column holds the {role}: name it with --{role}" for role in missing]
        causes += ["if each arm has a column of its own, name those with --arms"] * (len(missing) == 2)
        raise ValueError(_listing("; ".join(causes), names))
    shape.context = list(context)
    cells |= {f"context{rank}": (f"c{at}", table.types[at]) for rank, at in enumerate(context.values())}
    if context:
        shown["context"] = ",".join(context)
    if amounts:
        shape.columns["amount"] = shape.columns.pop("reward")
    elif money and event is None:
        shape.remarks.append(
            f"The column {names[money[0]]!r} is not used. To judge by money, name it with --amount."
        )
    return shape


def _listing(cause: str, names: Sequence[str]) -> str:
    return f"{cause}. The columns are {', '.join(repr(name[:40]) for name in names[:40] if name)}"


def _all(pattern: str, cells: Sequence[str]) -> bool:
    """But for a few, such as a footer's."""
    return any(cells) and sum(not re.fullmatch(pattern, cell) for cell in cells) <= len(cells) / 20


def _settle_time(found: Found, sample: Sequence[Sequence[str]], options: Mapping[str, Any]) -> None:
    def holds_dates(at: int) -> bool:
        return sum(map(is_date, cells := [cell for cell in sample[at] if cell][:9])) > len(cells) / 2

    if found["time"][1:] and holds_dates(found["time"][-1]):  # Beside "date", "time" has the date too.
        found["time"] = found["time"][-1:]
    if not (found["time"] or options.get("time")):
        used = {*positions for positions in found.values()}
        found["time"] = tuple(at for at in range(len(sample)) if at not in used and holds_dates(at))[:1]


def _has_a_row_per_user(found: Found, keys: Sequence[str], sample: Sequence[Sequence[str]]) -> bool:
    """Then a column of page views describes the user, who converts once or never."""
    return any(
        "cli" not in keys[at] and len(sample[at]) > 50 and _all(YES_OR_NO, sample[at])
        for at in found["reward"]
    )


def _check(found: Found, names: Sequence[str]) -> None:
    used = [*positions for positions in found.values()]
    for at in used:
        if names.count(names[at]) > 1:
            raise ValueError(f"two columns are named {names[at]!r}: rename one")
        if used.count(at) > 1:
            raise ValueError(f"the column {names[at]!r} is named by two options")
        # A rate would pass for a total, being small enough, and be divided by the trials once more.
        if at in found["reward"] and found["trials"] and re.search(RATE, names[at]):
            raise ValueError(
                f"the column {names[at]!r} looks like a rate, but --reward needs each row's total, such as "
                f"clicks: name that column, or add one that multiplies it by {names[found['trials'][0]]!r}"
            )


def _event_column(
    keys: Sequence[str], sample: Sequence[Sequence[str]], options: Mapping[str, Any]
) -> int | None:
    wanted = plain(options.get("trials") or "")
    view = VIEWS if wanted in ("", *keys) else wanted
    for at in (keys.index(name) for name in EVENT_COLUMNS.split() if name in keys):
        kinds = {plain(cell) for cell in sample[at]}
        # Beside a column of rewards, a lone "display" is more likely a kind of ad.
        patterns = [view] if len(kinds) > 1 else [view, *REWARDS]
        if keys[at] != plain(options.get("arm") or "") and any(
            re.fullmatch(p, k) for k in kinds for p in patterns
        ):
            counts = match(keys, {})["trials"]
            return at if not counts or re.fullmatch("(event)?count|n|users", keys[counts[0]]) else None
    return None


def _read_events(
    shape: Shape, table: Table, at: int, sample: Sequence[str], options: Mapping[str, Any]
) -> None:
    """Views are trials. The reward is one kind of event, or a column that an option names."""
    named = {
        role: plain(options.get(role) or "") * (role not in shape.cells) for role in ("trials", "reward")
    }
    wanted = {
        "trials": [named["trials"] or VIEWS],
        "reward": [named["reward"]] if named["reward"] else REWARDS,
    }
    if (options.get("reward") or shape.amounts) and "reward" in shape.cells:
        del wanted["reward"]
    kinds = set(sample)
    if not all(any(re.fullmatch(first, plain(kind)) for kind in kinds) for first, *_ in wanted.values()):
        kinds = set(
            table.select(f"SELECT DISTINCT c{at}::VARCHAR AS x FROM raw WHERE x <> '' LIMIT 999")["x"]
        )
    count, kind_of_count = shape.cells.get("trials", ("1", "INTEGER"))
    for role, patterns in wanted.items():
        fitting = sorted(
            (rank, len(k), k) for rank, p in enumerate(patterns) for k in kinds if re.fullmatch(p, plain(k))
        )
        if not fitting and (named[role] or role not in shape.cells):
            listed = ", ".join(map(repr, sorted(kinds)[:20]))
            raise ValueError(f"name the event that counts with --{role}: {table.names[at]!r} holds {listed}")
        for *_, event in fitting[:1]:
            known = " ".join(
                f"WHEN {literal(kind)} THEN {plain(kind) == plain(event)}" for kind in sorted(kinds)[:20]
            )
            loosely = f"lower(trim(c{at}::VARCHAR)) = {literal(event.strip().lower())}"
            is_it = f"CASE c{at}::VARCHAR {known} ELSE {loosely} END"
            shape.cells[role] = f"CASE WHEN {is_it} THEN {count} ELSE '0' END", kind_of_count
            shape.columns[role] = f"{event.strip()} in {table.names[at]}"
    shape.events = True


def _read_side_by_side(
    shape: Shape, table: Table, found: Found, sample: Sequence[Sequence[str]], options: Mapping[str, Any]
) -> bool:
    """Each arm has a column of 0 and 1, or two such as "A views" and "A clicks"."""
    used = {*positions for positions in found.values()}
    free = {
        name: at for at, name in enumerate(table.names) if at not in used and not re.match("$|Unnamed", name)
    }
    arms: dict[str, dict[str, int]] = {}
    for name, at in free.items():
        for form in (r"(?P<arm>.+?)[\W_]+(?P<word>[^\W_]+)", r"(?P<word>[^\W_]+)[\W_]+(?P<arm>.+?)"):
            parts = re.fullmatch(form + r"\W*", name)
            for role in ("trials", "reward"):
                if parts and plain(parts["word"]) in USUAL[role].split():
                    arms.setdefault(parts["arm"], {}).setdefault(role, at)
    arms = {arm: columns for arm, columns in arms.items() if "reward" in columns and not found["reward"]}
    arms = {arm: columns for arm, columns in arms.items() if len(columns) == max(map(len, arms.values()))}
    if len(arms) < 2 and not found["reward"]:
        arms = {name: {"reward": at} for name, at in free.items() if _all(YES_OR_NO, sample[at])}
        # Two such columns may as well be an arm and a reward, and so may a few among others.
        alike = (
            len({re.sub(r"(?i)\d+|\b[a-z]\b|_[a-z]$|control|treatment|test|variant", "", a) for a in arms})
            == 1
        )
        if options.get("arms") is not None and len(free) > 1:
            arms = {name: {"reward": free[name]} for name in pick_arms(options["arms"], list(free))}
        elif not (alike or 2 < len(arms) == len(free)):
            return False
    if len(arms) < 2:
        return False
    listed = ", ".join(map(literal, arms))
    shape.cells["arm"], shape.columns["arm"] = (
        (f"unnest([{listed}]::ENUM({listed})[])", "ENUM"),
        "each column",
    )
    for role in next(iter(arms.values())):
        columns = [each[role] for each in arms.values()]
        kind = "VARCHAR" if len({table.types[at] for at in columns}) > 1 else table.types[columns[0]]
        shape.cells[role] = f"unnest([{', '.join(f'c{at}::{kind}' for at in columns)}])", kind
        shape.columns[role] = ",".join(table.names[at] for at in columns[:3]) + ",…" * (len(columns) > 3)
    alone = shape.cells.keys() == {"arm", "reward"} and not (shape.time or options.get("context"))
    if alone and all(_all(YES_OR_NO, sample[at]) for at in columns):
        shape.flags = ", ".join(f"c{at}" for at in columns)
    return True
