"""The constants for attributes. Sizes are in log odds, and information is in rewards, roughly."""

from adswitch.compiled import State


class Values:
    # The prior: how likely it is that any attribute, or any pair, matters, and what all arms share
    attribute_odds: float = 3.0
    pair_odds: float = 1.5
    alike_odds: float = 0.3
    hidden_odds: float = 0.7
    hidden_effect: float = 0.35
    large_effect: float = 0.45
    small_effect: float = 0.2
    large_odds: float = 0.6
    shared_size: float = 0.25
    cuts: float = 1.0  # in a number's range
    # The split
    steepness: float = 2.0
    sharpness: float = 0.6
    leader_doubt: float = 0.4
    # Changes
    forgetting: float = 0.03
    change_size: float = 0.5
    alarm: float = 8.0
    alarm_for_the_unlikely: float = 4.0
    suspicion: float = 0.3
    kept_information: float = 4.0
    level_memory: float = 200.0
    restlessness: float = 1.0
    rise_restlessness: float = 2.0
    review_spacing: float = 0.15


class Constants(State, Values):
    """Compiled code reads them from memory, so that trying other values needs no compiling."""


DEFAULTS: dict[str, float] = {name: getattr(Values, name) for name in Constants.fields}
CONSTANTS = Constants()
CONSTANTS.__setstate__(DEFAULTS)
