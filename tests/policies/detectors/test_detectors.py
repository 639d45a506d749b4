import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adswitch.policies.detectors.cusum import CUSUM
from adswitch.policies.detectors.glr import GLR, SHORT_CHAIN
from adswitch.policies.detectors.window_halves import WindowHalves
from tests.policies import naive
from tests.tapes import random_tape

tapes = st.builds(random_tape, st.integers(0, 9999), st.just(2), st.just(200), st.just(3), st.booleans())


def alarms(detector, tape, fires):
    """Require the detector to fire exactly when the naive rule does, and count how often."""
    seen, count = [[] for _ in tape[0]], 0
    for rewards in tape:
        for arm, reward in enumerate(rewards):
            seen[arm].append(reward)
            fired = detector.fires(arm, reward)
            assert fired == fires(seen[arm])
            if detector.crowded():
                detector.make_room()
            if fired:
                detector.forget(arm)
                seen[arm], count = [], count + 1
    return count


@given(tapes, st.sampled_from([0.9, 0.01]))
def test_glr_fires_as_a_scan_of_all_splits_does(tape, delta):
    alarms(GLR(2, delta), tape, lambda seen: naive.glr_fires(seen, delta))


@pytest.mark.parametrize("rates", [(0.01, 0.1), (0.99, 0.9), (0, 0.02), (1, 0.98)])
def test_glr_is_exact_at_extreme_rates(rates):
    tape = 1.0 * (np.random.default_rng(1).random((3000, 1)) < np.repeat(rates, 1500)[:, None])
    assert alarms(GLR(1, 0.9), tape, lambda seen: naive.glr_fires(seen, 0.9))


@pytest.mark.parametrize("power", [0.5, 1, 4])
@pytest.mark.parametrize("ends", [(0, 1), (1, 0), (0.3, 0.7), (0.2, 0.01)])
def test_glr_skips_no_split_that_matters_on_the_long_chains_of_a_drift(ends, power):
    tape = ends[0] + (ends[1] - ends[0]) * np.linspace(0, 1, 900)[:, None] ** power
    detector = GLR(1, 0.9)
    assert alarms(detector, tape, lambda seen: naive.glr_fires(seen, 0.9)) or max(detector.paths.sizes) > 800
    assert detector.paths.vertices.shape[1] > 2 * SHORT_CHAIN


def test_glr_seldom_needs_to_test(monkeypatch):
    tested, test = [], GLR._test
    monkeypatch.setattr(GLR, "_test", lambda self, arm: (tested.append(arm), test(self, arm)))
    detector = GLR(1, 1 / math.sqrt(20_000))
    assert not any(detector.fires(0, 1.0 * click) for click in np.random.default_rng(0).random(3000) < 0.5)
    assert len(tested) < 500


@given(tapes, st.sampled_from([2, 10, 40]))
def test_window_halves_follows_its_rule(tape, window):
    alarms(
        WindowHalves(2, window, window / 8), tape, lambda seen: naive.halves_differ(seen, window, window / 8)
    )


@given(tapes, st.sampled_from([1, 16]), st.sampled_from([0, 0.125]))
def test_cusum_follows_its_rule(tape, warmup, epsilon):
    alarms(CUSUM(2, warmup, epsilon, 3), tape, lambda seen: naive.cusum_fires(seen, warmup, epsilon, 3))
