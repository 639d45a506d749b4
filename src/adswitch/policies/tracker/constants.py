"""Tracker's constants. docs/tracker.md gives the reason for each, and `benchmarks.tuning` sets them."""

from adswitch.compiled import State


class Values:
    # How often arms change, and by how much. Sizes are standard deviations of the log odds.
    fresh_changes: float = 0.23
    near_top_changes: float = 0.098
    nudges: float = 0.16
    near_top_size: float = 0.4
    nudge_size: float = 0.19
    trust_in_changes: float = 0.4
    contagion: float = 0.073
    longest_span: float = 0.1
    warm_up: float = 370.0
    # What an unknown arm is expected to earn
    prior_clicks: float = 1.9
    prior_from_traffic: float = 0.65
    # A level that all arms share
    shared_odds: float = 0.74
    shared_switching: float = 0.11
    trust_in_evidence: float = 0.52
    restless_evidence: float = 3.0
    restless_rate: float = 15.0
    level_clicks: float = 15.0
    duel_changes: float = 0.25
    recent_rounds: float = 540.0
    # The split
    exploration: float = 0.26
    leader_doubt: float = 0.2
    age_renewal: float = 0.056
    leader_renewal: float = 0.19
    rival_renewal: float = 0.72
    lag_caution: float = 15.0
    lag_floor: float = 3.0
    batch_age: float = 3.0
    # When beliefs are renewed
    review_information: float = 0.09
    review_spacing: float = 0.34
    review_surprise: float = 9.7


class Constants(State, Values):
    """Compiled code reads them from memory, so that trying other values needs no compiling."""


DEFAULTS: dict[str, float] = {name: getattr(Values, name) for name in Constants.fields}
CONSTANTS = Constants()
CONSTANTS.__setstate__(DEFAULTS)
