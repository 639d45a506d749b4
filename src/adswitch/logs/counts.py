"""Whether a row is one trial or many, and which column counts them."""

import re
from collections.abc import Sequence

from adswitch.logs.events import COUNT
from adswitch.logs.header import Found, plain, used
from adswitch.logs.numbers import are_flags
from adswitch.logs.options import NONE
from adswitch.logs.table import Table
from adswitch.logs.times import COUNTER
from adswitch.logs.wide import DERIVED

RATE = r"(?i)(?<![a-z])(ctr|cvr|rate)(?![a-z])|%"
# What a query or a pivot table calls the number of rows that it has grouped.
TALLY = r"cnt|num(ber)?|size|freq(uency)?|total|events|value|metricvalue|people|f0|0|count.*|.*count"
WHOLE_COUNT = r"([1-9][0-9]*([,.' ][0-9]{3})*|0)([.,]0)?"
FIGURES = r"share|percent|pct|prop|users|count$|revenue|amount|sum|avg|mean"
# Columns whose sum is the trials. The last three pairs head a table of arms by outcome.
HITS_AND_MISSES = (
    "successes+failures success+failure converted+notconverted converted+didnotconvert clicked+notclicked "
    "1+0 true+false yes+no"
)


def settle_trials(found: Found, table: Table, keys: Sequence[str]) -> None:
    """Mend the "trials" of `found`, and add its "outcome" or "misses". `keys` are the plain names."""
    if table.options.get("trials") == NONE and not found["trials"]:
        return
    if not (found["trials"] or found["event"]):
        _find_misses(found, table, keys)
    reward, trials = ("".join(keys[at] for at in found[role]) for role in ("reward", "trials"))
    cells = [
        cell for at in found["reward"] for cell in table.sample[at] if plain(cell) not in ("total", "null")
    ]
    # "Converted" tells an outcome, while "Conversions" counts, even if never beyond 1.
    is_plural = bool(re.search("[^su]s$", reward))
    is_outcome = are_flags(cells, but_for=1 / 3) and not is_plural and not table.options.get("amount")
    tallies = [at for at, key in enumerate(keys) if re.fullmatch(TALLY, key) and at not in used(found)]
    tally, kinds = [*found["trials"], *tallies][:1], found["event"] or found["reward"] * is_outcome
    # Single events may share a time by chance.
    if tally and kinds and _rows_per_group(table, found, kinds, tally[0]) > (1.25 if found["event"] else 1):
        found["trials"], found["outcome"] = tuple(tally), () if found["event"] else found["reward"]
    elif table.options.get("trials") or found["misses"]:
        return
    elif not found["trials"]:
        _ask_for_a_count(found, table, keys, kinds or found["arm"] * is_plural)
    elif found["event"]:
        if found["visitor"] and not re.fullmatch(COUNT, trials):
            found["trials"] = ()
    elif are_flags(cells) and "cli" not in reward and len(cells) > 50:
        # With a row per user, a column of page views describes the user, who converts once or never.
        signs = [found["visitor"], re.search("pageviews|visits|sessions", trials)]
        if (all(signs) and is_outcome) if found["time"] else any(signs):
            found["trials"] = ()


def _find_misses(found: Found, table: Table, keys: Sequence[str]) -> None:
    pairs = (pair.split("+") for pair in HITS_AND_MISSES.split())
    for hits, misses in (map(keys.index, pair) for pair in pairs if {*pair} <= {*keys}):
        cells = table.sample[hits] + table.sample[misses]
        # A table of arms by outcome may as well hold shares, or have a third outcome.
        is_crosstab = (
            found["arm"]
            and not found["reward"]
            and all(re.fullmatch(f"{WHOLE_COUNT}|", cell) for cell in cells)
            and all(re.fullmatch(f"{DERIVED}|", name) for name in table.names[max(hits, misses) + 1 :])
        )
        if (hits in found["reward"] or is_crosstab) and not are_flags(cells):
            found["reward"], found["misses"] = (hits,), (misses,)


def _ask_for_a_count(found: Found, table: Table, keys: Sequence[str], kinds: tuple[int, ...]) -> None:
    """Rows that come once for each kind look like totals, whose column of counts has an unusual name."""
    for at, cells in enumerate(table.sample if kinds and not found["probability"] else ()):
        is_free = keys[at] not in ("", *(keys[own] for own in used(found))) and not re.fullmatch(
            COUNTER, keys[at]
        )
        whole = [cell for cell in cells if re.fullmatch(WHOLE_COUNT, cell)]
        is_count = len(whole) > len(cells) / 2 and max(map(len, whole)) > 1
        if is_free and is_count and _rows_per_group(table, found, kinds, at) > 1.5:
            raise ValueError(
                f"its rows look like totals. Name the column that counts them, as in --trials "
                f"{table.names[at]!r}, or give --trials {NONE} if each row is one trial"
            )


def _rows_per_group(table: Table, found: Found, kinds: tuple[int, ...], tally: int) -> float:
    """How many `kinds` of event, outcome or arm a group of rows has. It is 0 if any of them comes twice."""
    groups = [table.sample[at] for at in found["time"] + found["arm"] if at not in kinds]
    for at, cells in enumerate(table.sample):  # A breakdown has a few values, unlike ids.
        figure = at in (*kinds, tally, *found["reward"]) or re.search(f"{RATE}|{FIGURES}", table.names[at])
        if len(set(cells)) <= len(cells) / 2 + 1 and not figure:
            groups.append(cells)
    columns = (table.sample[tally], table.sample[kinds[0]], *groups)
    rows = [row[1:] for row in zip(*columns, strict=True) if row[0]]
    if found["visitor"] or not 0 < len(set(rows)) == len(rows):
        return 0
    return len(rows) / len({row[1:] for row in rows})
