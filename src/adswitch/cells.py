"""Users' text in a CSV cell."""

import re


def as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula. A signed number is harmless.

    >>> [as_text(name) for name in ("red", "-10%", "=1+1")]
    ['red', '-10%', "'=1+1"]
    """
    return "'" + name if re.match(r"\s*[=+@-]", name) and not re.fullmatch(r"[+-][\d.,]+%?", name) else name
