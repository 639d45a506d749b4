"""Reading exports of clicks."""

from adswitch.logs.log import Log, SetAside
from adswitch.logs.reader import read_log
from adswitch.logs.scenarios import scenario_from_log

__all__ = ["Log", "SetAside", "read_log", "scenario_from_log"]
