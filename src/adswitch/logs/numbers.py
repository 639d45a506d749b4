"""Numbers as people write them."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from adswitch.logs.engine import literal

type Kind = Literal["click", "count", "chance"]

_SPACES = " \u00a0\u202f\u2009"
_CURRENCIES = "$€£¥₹₩₽₺"
_CODES = r"\b(USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|BRL|PLN|SEK|NOK|DKK|kr)\b|\b(US|R|C|A)\$|zł"

WHOLE = r"^(\d+)[.,]0+$"  # A column with a gap has had its whole numbers written like 1.0.

# Words for an outcome, and spreadsheets' truth values in other languages. DuckDB reads the English ones.
_TRUE = "wahr|vrai|verdadeiro|verdadero|vero|waar|ja|oui|s[íì]|sim|converted|clicked|success"
_FALSE = "falsch|faux|falso|onwaar|nein|nee|non|não|not[ _](converted|clicked)|fail(ure)?"


def is_numeric(sql_type: str) -> bool:
    return bool(
        re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*|BOOLEAN", sql_type)
    )


def are_flags(cells: Sequence[str], but_for: float = 0.05) -> bool:
    """Whether they say yes or no, but for a share such as a footer's."""
    flag = re.compile(rf"(?i)|[01０１]([.,]0+)?(e\+0+)?|true|false|yes|no|y|n|{_TRUE}|{_FALSE}").fullmatch
    return any(cells) and sum(not flag(cell) for cell in cells) <= but_for * len(cells)


def _pattern(decimal: str) -> str:
    """A number with this decimal mark, perhaps grouped in thousands (or, as in India, lakhs)."""
    group = f"[{',' if decimal == '.' else '.'}'’{_SPACES}]"
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
    return rf"[+-]?{whole}(?:[{decimal}][0-9]*)?(?:[eE][+-]?[0-9]+)?"


def number_sql(column: str, sql_type: str, decimal: str, kind: Kind) -> str:
    """The column as a DOUBLE, or NULL where it is not a number. Plain cells take the first, quick branch."""
    if is_numeric(sql_type):
        return f"{column}::DOUBLE"
    text, percent = f"{column}::VARCHAR", kind == "chance"
    quick = f"try_cast({text} AS DOUBLE)"
    if decimal == ",":
        quick = f"CASE WHEN NOT contains({text}, '.') OR contains({text}, 'e') THEN {quick} END"
    # A leading apostrophe is a spreadsheet's way of keeping a cell as text.
    padding = literal(_SPACES + "\t'" + _CURRENCIES + "%" * percent)
    uncoded = f"regexp_replace({text}, '{_CODES}', '')"
    bare = f"translate(trim({uncoded}, {padding}), '−０１２３４５６７８９．', '-0123456789.')"
    digits = f"replace(regexp_replace({bare}, '[^0-9eE+{decimal}-]', '', 'g'), ',', '.')"
    scale = f" / CASE WHEN contains({text}, '%') THEN 100 ELSE 1 END" if percent else ""
    spelled = (
        f"CASE WHEN regexp_full_match({bare}, {literal(_pattern(decimal))}) "
        f"THEN try_cast({digits} AS DOUBLE){scale} "
        f"WHEN lower({bare}) SIMILAR TO '{_TRUE}' THEN 1 WHEN lower({bare}) SIMILAR TO '{_FALSE}' THEN 0 "
        f"ELSE try_cast({bare} AS BOOLEAN)::DOUBLE END"
    )
    # Outside a CASE, DuckDB would work out the slow branch's repeated parts for every row.
    shortcut = (
        f"{text} WHEN '0' THEN 0 WHEN '1' THEN 1" if kind == "click" else f"WHEN {text} IS NULL THEN NULL"
    )
    return f"CASE {shortcut} ELSE coalesce({quick}, {spelled}) END"


def label_sql(cell: str) -> str:
    """A cell as text that is compared with others."""
    return rf"regexp_replace(trim({cell}::VARCHAR), '{WHOLE}', '\1')"


def doubtful_sql(text: str, value: str) -> str:
    """Whether the other decimal mark might read a cell better: 1.234 is the shortest that both can read."""
    has_mark = f"contains({text}, '.') OR contains({text}, ',')"
    return f"CASE WHEN strlen({text}) > 4 OR {value} IS NULL THEN {has_mark} END"


def evident_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells with a point or comma demand, if there is one."""
    point, comma = (re.compile(_pattern(mark)).fullmatch for mark in ".,")
    marked = (cell for cell in cells if "." in cell or "," in cell)
    bare = (re.sub(_CODES, "", cell).strip(_SPACES + "%" + _CURRENCIES) for cell in marked)
    readable = [(bool(point(cell)), bool(comma(cell))) for cell in bare]
    numbers = sum(map(any, readable))
    for mark, only in ((".", (True, False)), (",", (False, True))):
        if readable.count(only) > max(numbers / 2, 1):
            return mark
    return None
