"""The confidence radius of the stationary policies."""

import math

from adswitch.compiled import kernel


@kernel
def radius(pulls: float, log_horizon: float, variance: float) -> float:
    """Half the width of an interval for a mean that fails with probability at most 2 / horizon⁴."""
    return math.sqrt(8 * variance * log_horizon / pulls)
