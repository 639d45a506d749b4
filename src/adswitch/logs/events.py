"""Tables in which one column says what each row counts: a view, a click, or something else."""

import re
from collections.abc import Collection, Mapping, Sequence

from adswitch.logs.engine import literal
from adswitch.logs.header import EVENT_COLUMNS, plain
from adswitch.logs.options import NONE
from adswitch.logs.table import SAMPLE, Cell, Table

# What such a column may hold, likeliest first.
VIEWS = (
    r"(experiment|experience|variant)(view(ed)?|impression|expos(ure|ed)|shown?|display)|exposures?|exposed",
    r"(ad|page)?(view(ed)?|impression|expos(ure|ed)|shown?|display)s?|visits?|sent|delivered",
    r"(total|unique)?(visitors|sessions|users|recipients|trials)",
)
REWARDS = (
    r"(ad|link|button|cta)?click(ed|s)?",
    r"conver(sions?|t|ted)",
    r"purchase[ds]?|orders?|sign(ed)?ups?",
)
METRIC = "metric|measure|variable"  # Such a column names the figure in each row.
COUNT = "(event)?count|n|users"  # Such a column counts a row's events.
ROWS_TO_RETURN = 200_000  # Within these, some visitor has a second event, even in a shuffled log.


def event_column(table: Table, keys: Sequence[str]) -> tuple[int, ...]:
    """Its position, if there is one. `keys` are the plain names of the columns that may be it."""
    wanted, found = plain(table.options.get("trials") or ""), table.match()
    if found["reward"] and any(not re.fullmatch(COUNT, keys[at]) for at in found["trials"]):
        return ()
    for at in (keys.index(name) for name in EVENT_COLUMNS.split() if name in keys):
        # Beside a column of rewards, "display" is more likely a kind of ad.
        kinds = {plain(cell) for cell in table.sample[at]} - ({"display"} if found["reward"] else set())
        # A log that is sorted by event may begin with its clicks, and a row per visitor needs no views.
        may_lack_views = len(kinds) == 1 or bool(found["visitor"] and not found["reward"])
        patterns = [
            *(VIEWS if wanted in ("", NONE, *keys) else [wanted]),
            *REWARDS * (may_lack_views and not re.match(METRIC, keys[at])),
        ]
        fits = any(re.fullmatch("|".join(patterns), kind) for kind in kinds)
        is_arm = table.options.get("arm") and at in found["arm"]
        by_name = keys[at].startswith("event") or (re.match(METRIC, keys[at]) and not found["visitor"])
        if not is_arm and (fits or (by_name and not found["reward"])):
            return (at,)
    return ()


def find_events(
    table: Table, at: int, named: Mapping[str, str | None], spare: Collection[str]
) -> dict[str, tuple[str, str]]:
    """For each role in `named`, its event and the SQL that tells its rows. `spare` roles need no event."""
    usual = {"trials": VIEWS, "reward": REWARDS}
    patterns = {role: [plain(name)] if name else usual[role] for role, name in named.items()}
    kinds, found = _kinds(table, at, f"(FROM raw LIMIT {SAMPLE})"), {}
    # The samples will do if they have the likeliest reward, and any kind of view.
    sought = ["|".join(each) if role == "trials" else each[0] for role, each in patterns.items()]
    if not all(any(re.fullmatch(pattern, plain(kind)) for kind in kinds) for pattern in sought):
        kinds = _kinds(table, at, "raw")
    listed = sorted(kinds, key=lambda kind: (len(kind), kind))
    for role in named:
        fitting = (kind for each in patterns[role] for kind in listed if re.fullmatch(each, plain(kind)))
        if event := next(fitting, "").strip():
            known = " ".join(f"WHEN {literal(x)} THEN {plain(x) == plain(event)}" for x in listed[:20])
            loosely = f"lower(trim(c{at}::VARCHAR)) = {literal(event.lower())}"
            found[role] = event, f"CASE c{at}::VARCHAR {known} ELSE {loosely} END"
        elif role not in spare:
            held = ", ".join(map(repr, listed[:20])) or "nothing"
            raise ValueError(f"name the event that counts with --{role}: {table.names[at]!r} holds {held}")
    return found


def _kinds(table: Table, at: int, rows: str) -> set[str]:
    """Of all files, since one may have the views and another the clicks, and all must agree on the reward."""
    query = f"SELECT DISTINCT {{event}}::VARCHAR AS x FROM {rows} WHERE x <> '' LIMIT 999"
    return {*found["x"] for found in table.ask_all(query, event=at)}


def has_a_row_per_visitor(table: Table, visitor: int, event: int) -> bool:
    """Then a row has what its visitor did last, and those who clicked have no row for their view."""
    may_number_events = table.keys[visitor] in ("id", "uid")
    if may_number_events or all(re.fullmatch("|".join(REWARDS), plain(x)) for x in set(table.sample[event])):
        return False
    query = f"""
        SELECT count(*) AS rows, count(DISTINCT who) = rows AND count(DISTINCT what) > 1 AS so
        FROM (SELECT {{visitor}} AS who, concat({{event}}) AS what FROM raw LIMIT {ROWS_TO_RETURN})
        WHERE concat(who, what) <> ''
    """
    files = table.ask_all(query, visitor=visitor, event=event)
    return all(file["so"][0] for file in files) and sum(file["rows"][0] for file in files) > 50


def lend_arms(tables: Sequence[tuple[Table, Mapping[str, Cell]]], nameless: Collection[str]) -> None:
    """Give each reward whose arm is `nameless` the arm of its visitor, if they saw just one."""
    engine, names = tables[0][0].engine, ", ".join(map(literal, nameless))
    seen, lent, rows = engine.new_name(), [], []
    for table, cells in tables:
        arm, visitor = f"coalesce({cells['arm'].sql}::VARCHAR, '')", f"{cells['visitor'].sql}::VARCHAR"
        orphan = f"{arm} IN ({names}) AND ({cells['reward'].sql})::VARCHAR <> '0'"
        rows.append(table.sql(f"SELECT {visitor} AS whose, {arm} AS saw, {orphan} AS orphan FROM raw"))
        given = f"CASE WHEN {orphan} THEN coalesce(saw, '(not set)') ELSE {arm} END AS {cells['arm'].sql}"
        lent.append(f"LEFT JOIN {seen} ON whose = {visitor} SELECT * EXCLUDE (whose, saw) REPLACE ({given})")
    every = " UNION ALL ".join(f"FROM ({own})" for own in rows)
    orphans = f"SELECT DISTINCT whose FROM ({every}) WHERE orphan AND whose <> ''"
    engine.run(f"""
        CREATE TEMP TABLE {seen} AS SELECT whose, min(saw) AS saw
        FROM ({every}) SEMI JOIN ({orphans}) USING (whose)
        WHERE saw NOT IN ({names}) GROUP BY 1 HAVING min(saw) = max(saw)
    """)
    for (table, _), clauses in zip(tables, lent, strict=True):
        table.refine(clauses)
