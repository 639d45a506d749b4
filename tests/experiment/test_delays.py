import numpy as np
import pytest

from adswitch.experiment import delays


@pytest.mark.parametrize("means", [(100, 100), (20, 400)])
def test_the_share_of_rewards_so_far_is_learned_from_young_and_old_views(means):
    luck, ages = np.random.default_rng(1), np.linspace(4000, 0, 81)
    counts, views = np.zeros((len(delays.ENDS), 2)), np.full((80, 2), 5000.0)
    ranges = delays.no_ranges()
    for arm, mean in enumerate(means):
        waits = luck.exponential(mean, 20_000)
        seen = waits[waits < luck.uniform(0, 4000, len(waits))]
        counts, ranges = delays.with_delays(counts, ranges, np.full(len(seen), arm), seen)
    shares = delays.maturity(counts, ranges, views, ages[:-1], ages[1:], np.zeros(2))
    within = ages[1:, None, None] + np.linspace(0, 50, 200)[:, None]
    assert shares == pytest.approx((1 - np.exp(-within / means)).mean(axis=1), abs=0.06)
