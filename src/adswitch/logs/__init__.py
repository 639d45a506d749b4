"""Reading exports of clicks, analysing them, and replaying policies on them."""

from adswitch.logs.analysis import Analysis, analyze
from adswitch.logs.log import Log, SetAside
from adswitch.logs.offline import Replay, replay
from adswitch.logs.reader import read_log
from adswitch.logs.scenarios import scenario_from_log

__all__ = ["Analysis", "Log", "Replay", "SetAside", "analyze", "read_log", "replay", "scenario_from_log"]
