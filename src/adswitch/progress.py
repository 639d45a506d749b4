"""How long work tells its caller how far it has got."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float], None]  # takes the finished share, from 0 to 1
