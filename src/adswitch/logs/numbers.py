"""Numbers as people write them."""

import re
from collections.abc import Iterable

from adswitch.logs.engine import literal

_SPACES = " \u00a0\u202f\u2009"


def is_numeric(sql_type: str) -> bool:
    return bool(
        re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*|BOOLEAN", sql_type)
    )


def _pattern(decimal: str) -> str:
    """A number with this decimal mark, perhaps grouped in thousands (or, as in India, lakhs)."""
    group = f"[{',' if decimal == '.' else '.'}'’{_SPACES}]"
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
    return rf"[+-]?{whole}(?:[{decimal}][0-9]*)?(?:[eE][+-]?[0-9]+)?"


def number_sql(column: str, sql_type: str, decimal: str, percent: bool = False) -> str:
    """The column as a DOUBLE, or NULL where it is not a number. Plain cells take the first, quick branch."""
    if is_numeric(sql_type):
        return f"{column}::DOUBLE"
    text = f"{column}::VARCHAR"
    quick = f"try_cast({text} AS DOUBLE)"
    if decimal == ",":
        quick = f"CASE WHEN NOT contains({text}, '.') OR contains({text}, 'e') THEN {quick} END"
    # A leading apostrophe is a spreadsheet's way of keeping a cell as text.
    bare = f"replace(trim({text}, {literal(_SPACES + chr(9) + chr(39) + '%' * percent)}), '−', '-')"
    digits = f"replace(regexp_replace({bare}, '[^0-9eE+{decimal}-]', '', 'g'), ',', '.')"
    scale = f" / CASE WHEN contains({text}, '%') THEN 100 ELSE 1 END" if percent else ""
    spelled = (
        f"CASE WHEN regexp_full_match({bare}, {literal(_pattern(decimal))}) "
        f"THEN try_cast({digits} AS DOUBLE){scale} ELSE try_cast({bare} AS BOOLEAN)::DOUBLE END"
    )
    return f"CASE {text} WHEN '0' THEN 0 WHEN '1' THEN 1 ELSE coalesce({quick}, {spelled}) END"


def has_mark_sql(column: str) -> str:
    text = f"{column}::VARCHAR"
    return f"(strlen({text}) > 2 AND (contains({text}, '.') OR contains({text}, ',')))"


def evident_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells with a point or comma demand, if there is one."""
    point, comma = (re.compile(_pattern(mark)).fullmatch for mark in ".,")
    readable = [(bool(point(cell)), bool(comma(cell))) for cell in cells if "." in cell or "," in cell]
    numbers = sum(map(any, readable))
    for mark, only in ((".", (True, False)), (",", (False, True))):
        if readable.count(only) > max(numbers / 2, 1):
            return mark
    return None
