import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from adswitch.compiled import bind
from adswitch.policies.tracker import hypotheses
from adswitch.policies.tracker.beliefs import Beliefs, expected_excess
from adswitch.policies.tracker.constants import FRESH
from adswitch.policies.tracker.hypotheses import COUNT, LOSSES, MEAN, VARIANCE, WEIGHT, WINS


def run_of(row, start):
    return row[start : start + COUNT]


def random_beliefs(seed):
    luck, beliefs = np.random.default_rng(seed), Beliefs(1, 1.0)
    run_of(beliefs.rows[0], WEIGHT)[:] = luck.dirichlet(np.ones(COUNT))
    beliefs.rows[0, WINS : LOSSES + COUNT] = 10 ** luck.uniform(-1, 4, 2 * COUNT)
    beliefs.summarise(0)
    return beliefs


@given(st.integers(0, 9999), st.integers(0, 500), st.integers(0, 500))
def test_weighing_is_bayes_rule(seed, wins, losses):
    beliefs = random_beliefs(seed)
    row = beliefs.rows[0]
    a, b = run_of(row, WINS) + 1, run_of(row, LOSSES) + 1
    joint = np.log(run_of(row, WEIGHT)) + special.betaln(a + wins, b + losses) - special.betaln(a, b)
    assert bind(Beliefs.observe, beliefs)(0, wins, losses, 1) == pytest.approx(
        special.logsumexp(joint), abs=0.02
    )
    assert run_of(row, WEIGHT) == pytest.approx(special.softmax(joint), abs=0.01)
    assert run_of(row, VARIANCE) == pytest.approx(stats.beta(a + wins, b + losses).var())


def vacate(beliefs) -> int:
    return hypotheses.vacancy(beliefs.rows[0], beliefs.prior(), beliefs.scratch)


@given(st.integers(0, 9999))
def test_the_closest_pair_is_merged_and_the_moments_are_kept(seed):
    beliefs = random_beliefs(seed)
    row, moments = beliefs.rows[0], (beliefs.means[0], beliefs.variances[0])
    weights, means, variances = (run_of(row, start).copy() for start in (WEIGHT, MEAN, VARIANCE))

    def cost(pair):
        i, j = pair
        square = (means[i] - means[j]) ** 2
        divergence = (square + variances[i]) / variances[j] + (square + variances[j]) / variances[i] - 2
        return min(weights[i], weights[j]) ** 0.25 * divergence

    row[WEIGHT + bind(vacate, beliefs)()] = 0
    assert tuple(np.flatnonzero(run_of(row, WEIGHT) != weights)) == min(
        itertools.combinations(range(COUNT), 2), key=cost
    )
    assert hypotheses.summarise(row, beliefs.prior()) == pytest.approx(moments)


@pytest.mark.parametrize("seed", range(5))
def test_sixteen_hypotheses_follow_the_filter_that_keeps_them_all(seed):
    clicks = np.random.default_rng(seed).random(1500) < np.repeat([0.2, 0.7, 0.45], 500)
    beliefs, hazard, errors = Beliefs(1, 1.0), 0.002, []
    weights, a, b = np.ones((3, 1))
    for click in clicks:
        beliefs.clock[FRESH] += hazard / (1 - hazard)
        bind(Beliefs.observe, beliefs)(0, click, 1 - click, 0)
        weights, a, b = np.append(weights * (1 - hazard), hazard), np.append(a, 1), np.append(b, 1)
        weights *= (a if click else b) / (a + b)
        weights, a, b = weights / weights.sum(), a + click, b + 1 - click
        errors.append(abs(beliefs.means[0] - weights @ (a / (a + b))))
    assert np.mean(errors) < 0.002
    assert max(errors) < 0.04


@given(st.floats(-6, 6), st.floats(0.001, 10))
def test_expected_excess(z, deviation):
    exact = deviation * (z * stats.norm.cdf(z) + stats.norm.pdf(z))
    assert expected_excess(z * deviation, deviation) == pytest.approx(exact, rel=0.1)
