"""How long work tells its caller how far it has got."""

from collections.abc import Callable

type Progress = Callable[[float], None]  # takes the finished share, from 0 to 1
