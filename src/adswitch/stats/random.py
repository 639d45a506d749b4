"""Random numbers for compiled code. The generator is SFC64, word for word NumPy's."""

import hashlib
import math
import struct

import numpy as np

from adswitch.compiled import State, Word, outlined

WORD = 2**64 - 1  # Masking costs nothing when compiled, and makes Python's integers wrap the same way.

# Marsaglia and Tsang's ziggurat (2000): 256 layers of equal area under the normal density.
TAIL_START = 3.6541528853610088
LAYER_AREA = 0.00492867323399


def _layer_widths() -> list[float]:
    widths = [LAYER_AREA * math.exp(TAIL_START**2 / 2), TAIL_START]
    for _ in range(254):
        widths.append(math.sqrt(-2 * math.log(LAYER_AREA / widths[-1] + math.exp(-(widths[-1] ** 2) / 2))))
    return [*widths, 0.0]


WIDTHS = np.array(_layer_widths())
HEIGHTS = np.exp(-(WIDTHS**2) / 2)


class Random(State):
    a: Word
    b: Word
    c: Word
    counter: Word

    def __init__(self, *key: int | str) -> None:
        """Different keys give unrelated streams."""
        digest = hashlib.blake2b(repr(key).encode(), digest_size=32).digest()
        self.a, self.b, self.c, self.counter = struct.unpack("<4Q", digest)

    def word(self) -> int:
        a, b, c = self.a, self.b, self.c
        word = (a + b + self.counter) & WORD
        self.counter += 1
        self.a = b ^ (b >> 11)
        self.b = c + (c << 3)
        self.c = ((c << 24) | (c >> 40)) + word
        return word

    def uniform(self) -> float:
        """From [0, 1)."""
        return (self.word() >> 11) * 2.0**-53

    def below(self, count: int) -> int:
        return int(self.uniform() * count)

    def normal(self) -> float:
        word = self.word()
        layer = word & 255
        value = ((word >> 11) * 2.0**-52 - 1.0) * WIDTHS[layer]
        return float(value) if abs(value) < WIDTHS[layer + 1] else self._normal_from_edge(layer, value)

    @outlined
    def _normal_from_edge(self, layer: int, value: float) -> float:
        while abs(value) >= WIDTHS[layer + 1]:
            if layer == 0:
                return math.copysign(self._normal_tail(), value)
            height = HEIGHTS[layer] + self.uniform() * (HEIGHTS[layer + 1] - HEIGHTS[layer])
            if height < math.exp(-value * value / 2):
                break
            layer = self.word() & 255
            value = (2 * self.uniform() - 1) * WIDTHS[layer]
        return value

    def _normal_tail(self) -> float:
        while True:
            excess = -math.log1p(-self.uniform()) / TAIL_START
            if -2 * math.log1p(-self.uniform()) > excess * excess:
                return TAIL_START + excess

    def gamma(self, shape: float) -> float:
        return self._large_gamma(shape) if shape >= 1 else math.exp(self._log_gamma(shape))

    def _large_gamma(self, shape: float) -> float:
        """Marsaglia and Tsang's method (2000), for a shape of at least 1."""
        centre = shape - 1 / 3
        spread = 1 / math.sqrt(9 * centre)
        while True:
            normal = self.normal()
            root = 1 + spread * normal
            cube, square, uniform = root * root * root, normal * normal, self.uniform()
            # Above root = 3/4 the log of the chance to accept is at least -square² spread² / 9.
            if (root > 0.75 and uniform < 1 - (square * spread) ** 2 / 9) or (
                root > 0 and uniform < math.exp(square / 2 + centre * (1 - cube + math.log(cube)))
            ):
                return centre * cube

    def beta(self, successes: float, failures: float) -> float:
        if not (successes >= 1 and failures >= 1):
            return self._small_beta(successes, failures)
        first = self._large_gamma(successes)
        return first / (first + self._large_gamma(failures))

    @outlined
    def _small_beta(self, successes: float, failures: float) -> float:
        return 1 / (1 + math.exp(min(self._log_gamma(failures) - self._log_gamma(successes), 700.0)))

    @outlined
    def _log_gamma(self, shape: float) -> float:
        if not shape > 0:
            raise ValueError("the shapes of a Gamma or Beta draw must be above 0")
        # In logarithms, because draws of a small shape underflow.
        return math.log(self._large_gamma(shape + 1)) + math.log1p(-self.uniform()) / shape
