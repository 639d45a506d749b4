"""Tables in which one column says what each row counts: a view, a click, or something else."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from adswitch.logs.engine import literal
from adswitch.logs.header import EVENT_COLUMNS, match, plain
from adswitch.logs.table import Cell, Table

# What such a column may hold, likeliest first.
VIEWS = (
    r"(ad|page|experiment|experience|variant)?(view(ed)?|impression|expos(ure|ed)|shown?|display)s?"
    r"|visits?|sent|delivered",
    r"(total|unique)?(visitors|sessions|users|recipients|trials)",
)
REWARDS = (
    r"(ad|link|button|cta)?click(ed|s)?",
    r"conver(sions?|t|ted)",
    r"purchase[ds]?|orders?|sign(ed)?ups?",
)


def event_column(table: Table, keys: Sequence[str], options: Mapping[str, Any]) -> tuple[int, ...]:
    """Its position, if there is one. `keys` are the plain names of the columns that may be it."""
    wanted, found = plain(options.get("trials") or ""), match(table.names, options)
    views = VIEWS if wanted in ("", *keys) else (wanted,)
    if any(not re.fullmatch("(event)?count|n|users", keys[at]) for at in match(keys, {})["trials"]):
        return ()
    named = [keys.index(name) for name in EVENT_COLUMNS.split() if name in keys]
    named = [at for at in named if not (options.get("arm") and at in found["arm"])]

    def holds(at: int, patterns: Sequence[str]) -> bool:
        return any(re.fullmatch("|".join(patterns), plain(kind)) for kind in set(table.sample[at]))

    for at in named:
        # A log that is sorted by event may begin with its clicks.
        if holds(at, views) or (len(set(table.sample[at])) == 1 and holds(at, REWARDS)):
            return (at,)
    # A table that is turned on its side names its rows on the left, under any heading.
    for at in range(0 if found["reward"] or found["arm"] else min(len(keys), 2)):
        if holds(at, views) and holds(at, [plain(options.get("reward") or "") or "|".join(REWARDS)]):
            return (at,)
    return tuple(at for at in named if keys[at].startswith("event") and not found["reward"])[:1]


def find_events(
    table: Table, at: int, named: Mapping[str, str | None], spare: Collection[str]
) -> dict[str, tuple[str, str]]:
    """For each role in `named`, its event and the SQL that tells its rows. `spare` roles need no event."""
    usual = {"trials": VIEWS, "reward": REWARDS}
    patterns = {role: [plain(name)] if name else usual[role] for role, name in named.items()}
    kinds, found = set(table.sample[at]), {}
    if not all(any(re.fullmatch(first, plain(kind)) for kind in kinds) for first, *_ in patterns.values()):
        every = table.select(f"SELECT DISTINCT c{at}::VARCHAR AS x FROM raw WHERE x <> '' LIMIT 999")
        kinds = set(every["x"])
    listed = sorted(kinds, key=lambda kind: (len(kind), kind))
    for role in named:
        fitting = (kind for each in patterns[role] for kind in listed if re.fullmatch(each, plain(kind)))
        if event := next(fitting, "").strip():
            known = " ".join(f"WHEN {literal(x)} THEN {plain(x) == plain(event)}" for x in listed[:20])
            loosely = f"lower(trim(c{at}::VARCHAR)) = {literal(event.lower())}"
            found[role] = event, f"CASE c{at}::VARCHAR {known} ELSE {loosely} END"
        elif role not in spare:
            held = ", ".join(map(repr, listed[:20]))
            raise ValueError(f"name the event that counts with --{role}: {table.names[at]!r} holds {held}")
    return found


def lend_arms(table: Table, cells: Mapping[str, Cell], nameless: Sequence[str]) -> None:
    """Give each reward whose arm is `nameless` the arm of its visitor, if they saw just one."""
    arm, visitor, name = cells["arm"].sql, cells["visitor"].sql, table.engine.new_name()
    unnamed = f"coalesce({arm}::VARCHAR, '') IN ({', '.join(map(literal, nameless))})"
    orphan = f"{unnamed} AND ({cells['reward'].sql})::VARCHAR <> '0'"
    seen = f"""
        SELECT {visitor} AS whose, min({arm}::VARCHAR) AS seen FROM raw
        WHERE NOT {unnamed} AND {visitor} IN (SELECT {visitor} FROM raw WHERE {orphan})
        GROUP BY 1 HAVING seen = max({arm}::VARCHAR) AND whose::VARCHAR <> ''
    """
    table.engine.run(f"CREATE TEMP TABLE {name} AS {table.sql(seen)}")
    lent = f"CASE WHEN {orphan} THEN coalesce(seen, '(not set)') ELSE {arm}::VARCHAR END"
    table.refine(
        f"LEFT JOIN {name} ON whose = {visitor} SELECT * EXCLUDE (whose, seen) REPLACE ({lent} AS {arm})"
    )
