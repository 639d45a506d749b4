import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adswitch.compiled import bind
from adswitch.stats.weights import Weights
from tests.policies.identification.references import nested_weights

problems = st.lists(st.integers(0, 100), min_size=4, max_size=4).filter(lambda row: row.count(max(row)) == 1)


@given(st.lists(problems, min_size=1, max_size=3), st.sampled_from([1e-2, 1e-4]))
def test_newton_agrees_with_nested_searches_from_any_earlier_solution(rows, scale):
    weights = Weights(4)
    for means in np.array(rows) * scale:
        weights.means = means
        weights.lead_with(means.argmax())
        bind(Weights.settle, weights)()
        shares, characteristic_time = nested_weights(means)
        assert weights.ratios / weights.total == pytest.approx(shares, rel=1e-6)
        assert weights.total / weights.evidence == pytest.approx(characteristic_time, rel=1e-6)
