"""Which column plays each part: the one that its name points to, if its cells agree."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from adswitch.logs.dates import is_date
from adswitch.logs.events import COUNT, event_column
from adswitch.logs.header import Found, match, plain, position
from adswitch.logs.numbers import are_flags
from adswitch.logs.table import Table

# In one file these may be the arm. Files of one arm each have them as a breakdown.
PERHAPS_ARM = "segment condition bucket cohort experiment subject subjectline adsetname campaignname campaign"
RATE = r"(?i)(?<![a-z])(ctr|cvr|rate)(?![a-z])|%"
# What a query or a pivot table calls the number of rows that it has grouped.
TALLY = r"cnt|size|freq(uency)?|total|events|value|metricvalue|people|f0|0|count.*|.*count"
FIGURES = r"share|percent|pct|prop|users|count$|revenue|amount|sum|avg|mean"
MISSES = (
    "successes+failures success+failure converted+notconverted converted+didnotconvert clicked+notclicked"
)
MOST_TESTS = 100  # in the sample; a column with more is taken for the rows' ids


def find_roles(table: Table, options: Mapping[str, Any], context: Collection[int], own_arm: str) -> Found:
    """Beside those of `USUAL`, the roles are "event", "outcome" (of all that a row counts) and "misses"."""
    keys = ["" if at in context else plain(name) for at, name in enumerate(table.names)]
    event = event_column(table, keys, options)
    found = match(table.names, options, [*context, *event]) | {"event": event, "outcome": (), "misses": ()}
    if event and not found["trials"]:  # --trials may have named an event.
        found["trials"] = match(keys, {}, used(found))["trials"]
    if not (found["arm"] or own_arm or options.get("arm")):
        found["arm"] = tuple(keys.index(name) for name in PERHAPS_ARM.split() if name in keys)[:1]
    chosen = {*found["arm"], *(position(name, table.names, "where") for name in options.get("where") or ())}
    for at in found["test"]:
        if at in chosen or are_flags(table.sample[at]) or len(set(table.sample[at])) > MOST_TESTS:
            found["test"] = ()
    if not options.get("time") or found["time"][1:]:
        _settle_time(found, table, keys, bool(options.get("time")))
    _settle_trials(found, table, keys, options)
    _check(found, table.names)
    return found | {"context": tuple(context)}


def used(found: Found) -> list[int]:
    return [*positions for role, positions in found.items() if role not in ("outcome", "test")]


def _settle_time(found: Found, table: Table, keys: Sequence[str], named: bool) -> None:
    def holds_dates(at: int) -> bool:
        return sum(map(is_date, cells := [cell for cell in table.sample[at] if cell][:9])) > len(cells) / 2

    def small_numbers(at: int) -> list[float]:
        """They may be the hour of the day, or the time on the page."""
        cells = [cell for cell in table.sample[at] if re.fullmatch(r"[0-9]{1,4}([.,][0-9]+)?", cell)]
        doubtful = re.search("time|hour", keys[at]) and len(cells) > len(table.sample[at]) / 2
        return [float(cell.replace(",", ".")) for cell in cells] if doubtful else []

    if found["time"][1:] and holds_dates(found["time"][-1]):  # Beside "date", "time" has the date too.
        found["time"] = found["time"][-1:]
    values = small_numbers(found["time"][-1]) if found["time"] else []
    if not named and (values or not found["time"]):
        dated = (at for at in range(len(keys)) if keys[at] and at not in used(found) and holds_dates(at))
        durations = sorted(values) not in (values, values[::-1]) and not all(map(float.is_integer, values))
        found["time"] = found["time"][:-1] or tuple(dated)[:1] or (() if durations else found["time"])


def _settle_trials(found: Found, table: Table, keys: Sequence[str], options: Mapping[str, Any]) -> None:
    reward, trials = ("".join(keys[at] for at in found[role]) for role in ("reward", "trials"))
    cells = [
        cell for at in found["reward"] for cell in table.sample[at] if plain(cell) not in ("total", "null")
    ]
    # "Converted" tells an outcome, while "Conversions" counts, even if never beyond 1.
    is_outcome = (
        are_flags(cells, but_for=1 / 3) and not re.search("[^su]s$", reward) and not options.get("amount")
    )
    tallies = [at for at, key in enumerate(keys) if re.fullmatch(TALLY, key) and at not in used(found)]
    tally = [*found["trials"], *tallies][:1]
    if tally and (found["event"] or is_outcome) and _is_grouped(table, found, tally[0]):
        found["trials"], found["outcome"] = tuple(tally), () if found["event"] else found["reward"]
    elif options.get("trials"):
        return
    elif found["event"]:
        if found["visitor"] and not re.fullmatch(COUNT, trials):
            found["trials"] = ()
    elif not are_flags(cells):
        misses = (at for at, key in enumerate(keys) if f"{reward}+{key}" in MISSES.split() and not trials)
        found["misses"] = tuple(misses)[:1]
    elif "cli" not in reward and len(cells) > 50:
        # With a row per user, a column of page views describes the user, who converts once or never.
        signs = [found["visitor"], re.search("pageviews|visits|sessions", trials)]
        if (all(signs) and is_outcome) if found["time"] else any(signs):
            found["trials"] = ()


def _is_grouped(table: Table, found: Found, tally: int) -> bool:
    """Whether groups of rows have several kinds of event or outcome, and none of them twice."""
    [kinds], groups = (
        found["event"] or found["reward"],
        [table.sample[at] for at in found["time"] + found["arm"]],
    )
    for at, cells in enumerate(table.sample):  # A breakdown has a few values, unlike ids.
        figure = re.search(f"{RATE}|{FIGURES}", table.names[at])
        if at not in (kinds, tally) and len(set(cells)) <= len(cells) / 2 + 1 and not figure:
            groups.append(cells)
    rows = [row[1:] for row in zip(table.sample[tally], table.sample[kinds], *groups, strict=True) if row[0]]
    least = 1.25 if found["event"] else 1  # rows to a group. Single events may share a time by chance.
    return not found["visitor"] and len(set(rows)) == len(rows) > least * len({row[1:] for row in rows})


def _check(found: Found, names: Sequence[str]) -> None:
    for at in (columns := used(found)):
        if names.count(names[at]) > 1:
            raise ValueError(f"two columns are named {names[at]!r}: rename one")
        if columns.count(at) > 1:
            raise ValueError(f"the column {names[at]!r} is named by two options")
        # A rate would pass for a total, being small enough, and be divided by the trials once more.
        if at in found["reward"] and found["trials"] and re.search(RATE, names[at]):
            raise ValueError(
                f"the column {names[at]!r} looks like a rate, but --reward needs each row's total, such as "
                f"clicks: name that column, or add one that multiplies it by {names[found['trials'][0]]!r}"
            )
