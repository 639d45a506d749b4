"""Tracker's constants. docs/tracker.md gives the reason for each, and `benchmarks.tuning` sets them."""

from adswitch.compiled import State


class Values:
    # How often arms change, and by how much. Sizes are standard deviations of the log odds.
    fresh_changes: float = 0.37
    nudges: float = 0.12
    nudge_size: float = 0.28
    trust_in_changes: float = 0.63
    contagion: float = 0.16
    longest_span: float = 0.06
    warm_up: float = 400.0
    # What an unknown arm is expected to earn
    prior_clicks: float = 2.6
    prior_from_traffic: float = 0.7
    # A level that all arms share
    shared_switching: float = 0.045
    trust_in_evidence: float = 0.34
    restless_evidence: float = 3.8
    restless_rate: float = 28.0
    duel_changes: float = 0.34
    recent_rounds: float = 270.0
    # The split
    exploration: float = 0.33
    leader_doubt: float = 0.29
    age_renewal: float = 0.055
    leader_renewal: float = 0.19
    lag_caution: float = 8.4
    lag_floor: float = 2.4
    batch_age: float = 2.9
    # When beliefs are renewed
    review_information: float = 0.042
    review_spacing: float = 0.51
    review_surprise: float = 8.1


class Constants(State, Values):
    """Compiled code reads them from memory, so that trying other values needs no compiling."""


DEFAULTS: dict[str, float] = {name: getattr(Values, name) for name in Constants.fields}
CONSTANTS = Constants()
CONSTANTS.__setstate__(DEFAULTS)
