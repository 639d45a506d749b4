import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from adswitch.stats.history import History


@given(st.integers(0, 1000), st.integers(1, 6), st.integers(0, 200), st.integers(0, 200))
def test_totals_match_a_plain_list(seed, arms, first_amount, laps):
    luck, history = np.random.default_rng(seed), History(arms)
    for _ in range(2):
        totals = {arm: [0.0] for arm in luck.permutation(arms)}
        for lap in range(laps):
            for arm, running in totals.items():
                reward = luck.integers(2) if lap < first_amount else luck.integers(5) / 4
                running.append(running[-1] + reward)
                if history.append(arm, reward):
                    history.make_room_for(np.array(list(totals)))
            if len(totals) > 1 and luck.random() < 0.02:
                totals.popitem()
        for arm, running in totals.items():
            assert [history.total_after(arm, count) for count in range(laps + 1)] == running
        history.reset()
