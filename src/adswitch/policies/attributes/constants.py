"""The constants for attributes. Sizes are in log odds, and information is in rewards, roughly."""

from adswitch.compiled import State


class Values:
    # The prior: the odds that attributes or pairs matter, those of each kind of effect, and their sizes
    attribute_odds: float = 14.0
    pair_odds: float = 2.6
    alike_odds: float = 0.13
    hidden_odds: float = 0.75
    hidden_effect: float = 0.41
    large_effect: float = 0.32
    small_effect: float = 0.23
    large_odds: float = 0.33
    shared_size: float = 0.2
    cuts: float = 0.45
    groups: float = 2.0  # More makes a pair's cells less likely to share a taste.
    overall_variance: float = 0.6  # of the arms' standings, beside that of an attribute's effects
    caution: float = 0.2  # A reward says less about one table while the others are in doubt.
    # The split
    steepness: float = 2.1
    sharpness: float = 1.8
    leader_doubt: float = 0.19
    # Changes
    forgetting: float = 0.028
    change_size: float = 0.28
    alarm: float = 7.2
    alarm_for_the_unlikely: float = 6.7
    suspicion: float = 0.45
    kept_information: float = 4.9
    review_spacing: float = 0.28
    # The level that all share
    level_memory: float = 80.0
    restlessness: float = 0.5
    rise_restlessness: float = 1.8
    trust_in_falls: float = 0.4
    calm: float = 1.0
    most_calm: float = 6.0
    alarm_evidence: float = 0.5


class Constants(State, Values):
    """Compiled code reads them from memory, so that trying other values needs no compiling."""


DEFAULTS: dict[str, float] = {name: getattr(Values, name) for name in Constants.fields}
CONSTANTS = Constants()
CONSTANTS.__setstate__(DEFAULTS)
