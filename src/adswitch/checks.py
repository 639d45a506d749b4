"""Checks of users' values. Each returns the value as a plain Python number or raises ValueError."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real

MOST_ARMS = 100_000
MOST_ROUNDS = 10**15  # Counts stay exact as floats.
_REAL = (float, int, Real)  # The first two spare the slow test for an abstract class.


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`, both included."""
    too_large = isinstance(value, int) and value.bit_length() > 1000
    if isinstance(value, bool) or not isinstance(value, _REAL) or too_large or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if not low <= float(value) <= high:
        allowed = f"at least {low:,}" if high == math.inf else f"between {low:,} and {high:,}"
        raise ValueError(f"{name} must be {allowed}, not {value!r}")
    return float(value)


def positive(name: str, value: object, high: float = math.inf) -> float:
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value!r}")
    return number(name, value, 0, high)


def fraction(name: str, value: object) -> float:
    """Strictly between 0 and 1."""
    if not 0 < number(name, value) < 1:
        raise ValueError(f"{name} must be greater than 0 and less than 1, not {value!r}")
    return number(name, value)


def whole(name: str, value: object, low: float = 1, high: float = MOST_ROUNDS) -> int:
    """A whole number; 1e6 counts as one."""
    checked = number(name, value, low, high)
    if not checked.is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    return int(value) if isinstance(value, (int, Integral)) else int(checked)


def one_of(name: str, value: object, known: Iterable[str]) -> str:
    known = list(known)
    if not isinstance(value, str) or value not in known:
        close = difflib.get_close_matches(str(value)[:100].lower(), known, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"unknown {name} {value!r}.{hint} Known: {', '.join(known) or 'none'}")
    return value
