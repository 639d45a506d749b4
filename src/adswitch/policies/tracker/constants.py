"""Tracker's constants. docs/tracker.md gives the reason for each, and `benchmarks.tuning` sets them."""

from adswitch.compiled import State


class Values:
    # How often arms change, and by how much. Sizes are standard deviations of the log odds.
    fresh_changes: float = 0.31
    nudges: float = 0.093
    nudge_size: float = 0.26
    trust_in_changes: float = 0.55
    contagion: float = 0.17
    longest_span: float = 0.069
    warm_up: float = 440.0
    # What an unknown arm is expected to earn
    prior_clicks: float = 2.2
    prior_from_traffic: float = 0.69
    # A level that all arms share
    shared_switching: float = 0.062
    trust_in_evidence: float = 0.34
    restless_evidence: float = 4.8
    restless_rate: float = 23.0
    duel_changes: float = 0.36
    recent_rounds: float = 220.0
    # The split
    exploration: float = 0.33
    leader_doubt: float = 0.29
    age_renewal: float = 0.084
    rival_renewal: float = 0.87
    lag_caution: float = 11.0
    lag_floor: float = 2.3
    batch_age: float = 3.6
    # When beliefs are renewed
    review_information: float = 0.041
    review_spacing: float = 0.52
    review_surprise: float = 9.1


class Constants(State, Values):
    """Compiled code reads them from memory, so that trying other values needs no compiling."""


DEFAULTS: dict[str, float] = {name: getattr(Values, name) for name in Constants.fields}
CONSTANTS = Constants()
CONSTANTS.__setstate__(DEFAULTS)
