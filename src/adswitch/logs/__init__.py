"""Reading exports of clicks."""

from adswitch.logs.log import Log, SetAside
from adswitch.logs.reader import read_log
lazy from adswitch.analysis.scenarios import scenario_from_log  # It builds on this package.

__all__ = ["Log", "SetAside", "read_log", "scenario_from_log"]
