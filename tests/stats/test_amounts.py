import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adswitch.stats.amounts import Coins, largest_orders, powers, without_freaks

orders = st.lists(st.floats(0.01, 1e6), min_size=1, max_size=30).map(np.array)


@given(orders)
def test_the_largest_order_is_never_overstated(amounts):
    first, _ = largest_orders(*powers(amounts).sum(axis=1))
    assert amounts.mean() * (1 - 1e-9) <= first <= amounts.max() * (1 + 1e-9)


@pytest.mark.parametrize("freak", [1e5, 1e9, 1e20])
@pytest.mark.parametrize("per_cell", [1, 300])
def test_a_freak_is_cut_down_and_the_rest_is_kept(freak, per_cell):
    cells = np.random.default_rng(1).uniform(20, 80, (600 // per_cell, per_cell))
    plain = cells.sum(axis=1)
    assert without_freaks(powers(cells).sum(axis=2))[0] == pytest.approx(plain)
    cells[0, 0] = freak
    totals, _ = without_freaks(powers(cells).sum(axis=2))
    assert totals[1:] == pytest.approx(plain[1:])
    assert totals[0] < plain[0] + 600


def test_three_large_orders_are_no_freaks():
    amounts = np.array([10.0] * 300 + [1000] * 3)
    assert without_freaks(powers(amounts))[0] == pytest.approx(amounts)


@pytest.mark.parametrize("buyers", [0.03, 1])
def test_coins_scatter_as_the_amounts_do(buyers):
    rng = np.random.default_rng(1)
    amounts = (rng.random(100_000) < buyers) * rng.lognormal(3, 0.5, 100_000)
    coins = Coins.matching(np.full(1, 1e5), *powers(amounts).sum(axis=1, keepdims=True)[:3])
    rate = amounts.mean() / coins.size / coins.flips
    assert coins.size**2 * coins.flips * rate * (1 - rate) == pytest.approx(amounts.var(), rel=0.03)
