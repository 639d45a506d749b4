import numba
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import rel_entr

from adswitch.stats.kl import kl

chances = st.sampled_from([0.0, 1.0]) | st.floats(1e-12, 1)
compiled_kl = numba.njit(lambda p, q: kl(p, q))


@given(chances, chances)
@example(0.0, 1.0)
@example(1.0, 0.0)
@example(1.0, 1.0)
def test_kl_agrees_with_scipy(p, q):
    expected = pytest.approx(rel_entr(p, q) + rel_entr(1 - p, 1 - q), abs=1e-14)
    assert kl(p, q) == expected
    assert compiled_kl(p, q) == expected
