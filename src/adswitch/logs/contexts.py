"""The columns that hold visitors' attributes. Rows bring a hash of each text, which saves memory."""

from collections.abc import Sequence

import numpy as np

from adswitch.logs.engine import Columns
from adswitch.logs.log import ContextColumn
from adswitch.logs.numbers import label_sql, number_sql
from adswitch.logs.rows import Rows

MOST_VALUES = 1000  # of one attribute; rarer ones count as missing
MISSING = "('', 'null', 'none', 'nan', 'n/a', '#n/a', '(not set)')"


def _text(rank: int) -> str:
    return rf"regexp_replace({label_sql(f'context{rank}_cell')}, '^''([=+@-])', '\1')"


def _key(rank: int) -> str:
    """Spellings that differ only in case are one value. It is 0 for a missing one."""
    return f"CASE WHEN lower({_text(rank)}) NOT IN {MISSING} THEN hash(lower({_text(rank)})) ELSE 0 END"


def context_sql(rows: Rows) -> str:
    cells = ""
    for rank in range(len(rows.context)):
        cell, kind = f"context{rank}_cell", rows.cells[f"context{rank}"][1]
        number = number_sql(cell, kind, rows.decimal, "count")
        if kind == "VARCHAR":  # A comma here may be the file's only decimal mark.
            comma = f"try_cast(replace({cell}, ',', '.') AS DOUBLE)"
            number = f"CASE WHEN regexp_matches({cell}, '[0-9]') THEN coalesce({number}, {comma}) END"
        cells += f"{_key(rank)} AS key{rank}, coalesce({number}, 'nan'::DOUBLE) AS number{rank}, "
    return cells


def read_attribute(readings: Sequence[Rows], found: Columns, rank: int, name: str) -> ContextColumn:
    """`found` has the cells of `context_sql` from all these tables."""
    keys, numbers = found[f"key{rank}"], found[f"number{rank}"]
    distinct, codes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    known, values = np.isfinite(numbers), np.count_nonzero(distinct)
    if known.sum() > 0.95 * np.count_nonzero(keys) and values > 2:
        return ContextColumn(name, None, np.where(known, numbers, np.nan))
    order = np.argsort(-counts * (distinct > 0), kind="stable")[: min(values, MOST_VALUES)]
    ranks, commonest = np.zeros(len(distinct), np.int16), distinct[order].tolist()
    ranks[order], spellings = np.arange(1, len(order) + 1), dict[int, str]()
    for rows in reversed(readings):
        named = rows.table.select(f"""
            SELECT {_key(rank)} AS key, arg_max({_text(rank)}, rows) AS text
            FROM (SELECT context{rank}_cell, count(*) AS rows FROM {rows.sql()} GROUP BY 1)
            GROUP BY 1 HAVING key IN ({", ".join(map(str, [1, *commonest]))})
        """)
        spellings |= zip(named["key"].tolist(), named["text"].tolist(), strict=True)
    return ContextColumn(name, [_value(spellings[key]) for key in commonest], ranks[codes])


def _value(text: str) -> str | bool | int:
    return {"true": True, "false": False, "0": 0, "1": 1}.get(text.lower(), text)
