import numpy as np
import pytest
from scipy import stats

from adswitch.compiled import bind
from adswitch.stats.random import Random


def draws(method, *arguments, count=200_000):
    draw = bind(method, Random(1))
    return np.array([draw(*arguments) for _ in range(count)])


def test_uniforms_are_numpys_sfc64():
    ours, theirs = Random(1), np.random.SFC64()
    theirs.state = theirs.state | {"state": {"state": np.array([ours.a, ours.b, ours.c, ours.counter], "u8")}}
    expected = np.random.Generator(theirs).random(1000)
    assert (draws(Random.uniform, count=1000) == expected).all()
    assert [ours.uniform() for _ in range(1000)] == expected.tolist()


def test_normals_have_the_right_body_and_tails():
    values = draws(Random.normal, count=2_000_000)
    edges = [-np.inf, -4, -3.654, *np.linspace(-3.5, 3.5, 57), 3.654, 4, np.inf]
    expected = np.diff(stats.norm.cdf(edges)) * len(values)
    assert stats.chisquare(np.histogram(values, edges)[0], expected).pvalue > 0.001


@pytest.mark.parametrize("shapes", [(1, 1), (1, 40), (2.5, 1.2), (30, 3000), (1e6, 1e6)])
def test_beta(shapes):
    assert stats.kstest(draws(Random.beta, *shapes), stats.beta(*shapes).cdf).pvalue > 0.001


@pytest.mark.parametrize("shapes", [(0.08, 3.92), (0.5, 0.5), (7, 2)])
def test_beta_of_small_shapes(shapes):
    assert stats.kstest(draws(Random.beta, *shapes), stats.beta(*shapes).cdf).pvalue > 0.001
