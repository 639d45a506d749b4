"""Tracker's constants. `benchmarks.tuning` sets them, and shows what each mechanism is worth."""

from adswitch.compiled import State


class Values:
    # Changes that are expected over all arms each time the age grows e-fold. The first trades regret when
    # nothing changes against the delay when a poor arm overtakes.
    fresh_changes: float = 0.25
    nudges: float = 0.15
    nudge_size: float = 0.23  # in log odds, so that it suits any rate
    trust_in_changes: float = 0.58  # Below 1, since the count of changes would otherwise feed on itself.
    contagion: float = 0.15  # More would make every change a restart.
    longest_span: float = 0.05  # Nothing could be done about more change within one batch.
    warm_up: float = 550.0  # Before about this many clicks, a change cannot be told from noise.

    # An unknown arm gets a prior worth a few clicks, so that 0.1% works like 50%. Its rate is the leader's,
    # since only a change that could win matters. Arms that lie closer than usual also change by less.
    prior_clicks: float = 3.3
    high_rate: float = 0.62  # Few changes beat a leader above this, unless the other arms are as high.
    usual_scatter: float = 0.18  # a variance, in log odds

    # A level that all arms share
    shared_switching: float = 0.024  # Belief in it returns to even odds, so that it is never ruled out.
    trust_in_evidence: float = 0.51  # Both views are rough, so the evidence between them is tempered.
    restless_evidence: float = 7.0  # what the leader's changes say for a shared level
    restless_rate: float = 36.0  # That fades at high rates, where rivals tell sooner.
    duel_changes: float = 0.25  # Standings change less often than rates.
    duel_patience: float = 4.0  # the fewest trials of the leader for each one of a rival
    recent_rounds: float = 380.0  # the memory of each arm's traffic and rate

    # The split
    exploration: float = 0.6  # over the square root of the arms
    leader_doubt: float = 0.45  # Playing the leader settles the rest of its variance for free.
    age_renewal: float = 0.055  # Doubt returns as the likely future lengthens,
    leader_renewal: float = 0.19  # and as the leader may change.
    # With late rewards a test is not ordered many times over, yet a close rival keeps a share of each batch.
    lag_caution: float = 17.0
    lag_floor: float = 4.5
    batch_age: float = 3.3

    # When beliefs are renewed. More reviews gain a little regret, and cost time in proportion.
    review_information: float = 0.042
    review_spacing: float = 0.48
    review_surprise: float = 10.0


class Constants(State, Values):
    """Compiled code reads them from memory, so that trying other values needs no compiling."""


DEFAULTS: dict[str, float] = {name: getattr(Values, name) for name in Constants.fields}
CONSTANTS = Constants()
CONSTANTS.__setstate__(DEFAULTS)
