"""Reading exports of clicks."""

from typing import Any

import adswitch
from adswitch.logs.log import Log, SetAside
from adswitch.logs.reader import read_log

__all__ = ["Log", "SetAside", "read_log"]


def __getattr__(name: str) -> Any:
    # It is public under this name too, but builds on `analysis`, which imports this package.
    if name == "scenario_from_log":
        return adswitch.scenario_from_log
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
