"""Tracker's constants. docs/tracker.md gives the reason for each, and `benchmarks.tuning` sets them."""

from dataclasses import asdict, dataclass

from adswitch.compiled import State


@dataclass
class Values:
    # How often arms change, and by how much. Sizes are standard deviations of the log odds.
    fresh_changes: float = 0.3
    near_top_changes: float = 0.07
    nudges: float = 0.17
    near_top_size: float = 0.45
    nudge_size: float = 0.12
    trust_in_changes: float = 0.47
    contagion: float = 0.1
    warm_up: float = 250.0
    # What an unknown arm is expected to earn
    prior_clicks: float = 1.0
    prior_from_traffic: float = 0.7
    # A level that all arms share
    shared_odds: float = 0.6
    shared_switching: float = 0.13
    trust_in_evidence: float = 0.8
    restless_evidence: float = 0.5
    restless_odds: float = 5.0
    level_clicks: float = 10.0
    duel_changes: float = 0.2
    recent_rounds: float = 800.0
    # The split
    exploration: float = 0.21
    leader_doubt: float = 0.15
    age_renewal: float = 0.05
    leader_renewal: float = 0.2
    rival_renewal: float = 0.67
    lag_caution: float = 24.0
    lag_floor: float = 2.5
    batch_age: float = 1.0
    # When beliefs are renewed
    review_information: float = 0.12
    review_spacing: float = 0.3
    review_surprise: float = 11.0


class Constants(State):
    """Compiled code reads them from memory, so that trying other values needs no compiling."""

    __annotations__ = Values.__annotations__

    def __init__(self) -> None:
        self.__setstate__(asdict(Values()))


CONSTANTS = Constants()
