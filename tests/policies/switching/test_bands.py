import math

import numpy as np
import pytest

from adswitch.policies.switching.adswitch_k.bands import LONG_CHAIN, Bands

TIME = np.linspace(0, 1, 700)
SMOOTH = [TIME, 1 - TIME**2, 0.5 + 0.4 * np.sin(9 * TIME), 0.3 + 0.1 * TIME + 0.5 * (TIME > 0.8)]
CLICKS = [1.0 * (np.random.default_rng(0).random(700) < means) for means in [*SMOOTH, 0.02, 0.5]]


@pytest.mark.parametrize("horizon", [2, 1000])
@pytest.mark.parametrize("index", range(len(SMOOTH + CLICKS)))
def test_edges_match_a_scan_of_all_windows(index, horizon):
    rewards, bands, low, high = (SMOOTH + CLICKS)[index], Bands(1, math.log(horizon)), 0, 1
    bands.reset(0)
    for count, reward in enumerate(rewards, 1):
        bands.append(0, reward)
        bands.paths.make_room()
        bands.breached(0)
        windows = np.arange(1, count + 1)
        means, radii = rewards[:count][::-1].cumsum() / windows, np.sqrt(2 * math.log(horizon) / windows)
        low, high = max(low, (means - radii).max()), min(high, (means + radii).min())
        assert np.abs(bands.edges[0] - (low, high)).max() < 1e-12
    assert (bands.paths.sizes.max() > LONG_CHAIN) == (index < len(SMOOTH))
