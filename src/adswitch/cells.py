"""Users' text in CSV cells."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache


@lru_cache(maxsize=4096)
def as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula. A signed number is harmless.

    >>> [as_text(name) for name in ("red", "-10%", "=1+1")]
    ['red', '-10%', "'=1+1"]
    """
    return "'" + name if re.match(r"\s*[=+@-]", name) and not re.fullmatch(r"[+-][\d.,]+%?", name) else name


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """NaN and None become empty cells."""
    text = io.StringIO()
    cells = (
        [as_text(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row]
        for row in rows
    )
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()
