import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from adswitch.compiled import bind
from adswitch.policies.tracker.beliefs import Beliefs, normal_excess
from adswitch.policies.tracker.duels import Duels
from adswitch.policies.tracker.hypotheses import COUNT, FRESH, Hypotheses


def random_beliefs(seed):
    luck, beliefs = np.random.default_rng(seed), Beliefs(1)
    known = beliefs.hypotheses
    known.weights[0] = luck.dirichlet(np.ones(COUNT))
    known.wins[0], known.losses[0] = 10 ** luck.uniform(-1, 4, (2, COUNT))
    beliefs.summarise(0)
    return beliefs, known


@given(st.integers(0, 9999), st.integers(0, 500), st.integers(0, 500))
def test_weighing_is_bayes_rule(seed, wins, losses):
    beliefs, known = random_beliefs(seed)
    a, b = known.wins[0] + 1, known.losses[0] + 1
    joint = np.log(known.weights[0]) + special.betaln(a + wins, b + losses) - special.betaln(a, b)
    assert bind(Beliefs.observe, beliefs)(0, wins, losses, 1) == pytest.approx(
        special.logsumexp(joint), abs=0.02
    )
    assert known.weights[0] == pytest.approx(special.softmax(joint), abs=0.01)
    assert known.variances[0] == pytest.approx(stats.beta(a + wins, b + losses).var())


@given(st.integers(0, 9999))
def test_the_closest_pair_is_merged_and_the_moments_are_kept(seed):
    beliefs, known = random_beliefs(seed)
    weights, means, variances = (x[0].copy() for x in (known.weights, known.means, known.variances))

    def cost(pair):
        i, j = pair
        square = (means[i] - means[j]) ** 2
        divergence = (square + variances[i]) / variances[j] + (square + variances[j]) / variances[i] - 2
        return min(weights[i], weights[j]) ** 0.25 * divergence

    known.weights[0, bind(Hypotheses.vacancy, known)(0)] = 0
    assert tuple(np.flatnonzero(known.weights[0] != weights)) == min(
        itertools.combinations(range(COUNT), 2), key=cost
    )
    assert known.summarise(0) == pytest.approx((beliefs.means[0], beliefs.variances[0]))


def test_another_anchor_keeps_the_odds_between_any_two_arms():
    duels, odds = Duels(3), np.array([1, 2, 0.25])
    for arm, each in enumerate(odds):
        duels.believe(arm, each / (1 + each), 1e-10)
    duels.move_anchor(0)
    bind(Duels.move_anchor, duels)(1)
    assert duels.means / (1 - duels.means) == pytest.approx(odds / 2, rel=1e-3)


def test_two_close_arms_that_take_turns_as_anchor_leave_a_third_where_it_stood():
    duels = Duels(3)
    duels.believe(2, 0.45, 1e-3)
    duels.move_anchor(0)
    for turn in range(1, 21):
        duels.believe(turn % 2, 0.52, 1e-3)
        bind(Duels.move_anchor, duels)(turn % 2)
    assert duels.means[2] == pytest.approx(0.45)


@pytest.mark.parametrize("seed", range(5))
def test_sixteen_hypotheses_follow_the_filter_that_keeps_them_all(seed):
    clicks = np.random.default_rng(seed).random(1500) < np.repeat([0.2, 0.7, 0.45], 500)
    beliefs, hazard, errors = Beliefs(1), 0.002, []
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
    assert normal_excess(z * deviation, deviation) == pytest.approx((exact, stats.norm.cdf(z)), rel=0.1)


@pytest.mark.parametrize(
    ("rates", "prior"), [([0.9, 0.1, 0.1], 0.62), ([0.9, 0.8, 0.7], 0.8), ([0.3, 0.1, 0.1], 0.3)]
)
def test_the_prior_follows_a_high_leader_only_as_far_as_the_other_arms_do(rates, prior):
    beliefs = Beliefs(3)
    beliefs.means[:] = rates
    bind(Beliefs.pass_time, beliefs)(1.0, 0.01, 1.0, rates[0])
    known = beliefs.hypotheses
    assert known.prior_wins / (known.prior_wins + known.prior_losses) == pytest.approx(prior)
