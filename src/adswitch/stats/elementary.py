"""log and exp as plain arithmetic, good to 1e-9: a loop that calls the C library's is not vectorised."""

import math

import numpy as np

from adswitch.compiled import kernel

LN2 = math.log(2)
ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel
def log(x: float) -> float:
    """For a positive x."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    y = (mantissa - 1) / (mantissa + 1)
    z = y * y
    series = 2 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9 + z * (2 / 11)))))
    return float(exponent * LN2 + y * series)


@kernel
def exp(x: float) -> float:
    """For x below 700. Results stay above 1e-100, clear of the slow subnormal numbers."""
    x = max(x, -230.0)
    exponent = np.floor(x * (1 / LN2) + 0.5)
    y = x - exponent * LN2
    tail = 1 / 24 + y * (1 / 120 + y * (1 / 720 + y * (1 / 5040 + y * (1 / 40320))))
    series = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * tail)))
    return float(series * np.int64((np.int64(exponent) + 1023) << 52).view(np.float64))
