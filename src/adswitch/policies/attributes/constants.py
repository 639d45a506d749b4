"""The constants for attributes. Sizes are in log odds, and information is in rewards, roughly."""

from adswitch.compiled import State


class Values:
    # The prior: the odds that attributes or pairs matter, those of each kind of effect, and their sizes
    attribute_odds: float = 24.0
    pair_odds: float = 2.6
    alike_odds: float = 0.13
    hidden_odds: float = 0.75
    hidden_effect: float = 0.38
    large_effect: float = 0.32
    small_effect: float = 0.23
    large_odds: float = 0.48
    shared_size: float = 0.16
    cuts: float = 0.58
    # The split
    steepness: float = 1.7
    sharpness: float = 1.8
    leader_doubt: float = 0.25
    # Changes
    forgetting: float = 0.022
    change_size: float = 0.28
    alarm: float = 7.2
    alarm_for_the_unlikely: float = 6.7
    suspicion: float = 0.3
    kept_information: float = 4.9
    level_memory: float = 160.0
    restlessness: float = 0.78
    rise_restlessness: float = 1.8
    review_spacing: float = 0.28


class Constants(State, Values):
    """Compiled code reads them from memory, so that trying other values needs no compiling."""


DEFAULTS: dict[str, float] = {name: getattr(Values, name) for name in Constants.fields}
CONSTANTS = Constants()
CONSTANTS.__setstate__(DEFAULTS)
