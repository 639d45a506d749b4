import itertools
import math
import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import adswitch
from adswitch.compiled import bind
from adswitch.policies.attributes import codebook, grouping, tables
from adswitch.policies.attributes.attributes import Attributes
from adswitch.policies.attributes.codebook import Attribute
from adswitch.policies.attributes.constants import DEFAULTS
from adswitch.policies.attributes.grouping import Grouping
from adswitch.policies.attributes.level import Level
from adswitch.policies.attributes.tables import Tables
from benchmarks import attributes
from benchmarks.families import REPORTING


def play(policy, rates, visitors, seed=1, key="device", pay=lambda dice: 1.0, **more):
    """`rates` has each value's rates by arm. Returns the share of visitors who got their best arm."""
    dice, right = random.Random(seed), 0
    for _ in range(visitors):
        value = dice.choice(list(rates))
        context = {key: value} | {name: draw(dice) for name, draw in more.items()}
        arm = policy.choose(context=context)
        policy.update(arm, (dice.random() < rates[value][arm]) * pay(dice), context=context)
        right += rates[value][arm] == max(rates[value])
    return right / visitors


OPPOSITE = {"phone": [0.1, 0.03], "desktop": [0.03, 0.1]}


@pytest.mark.parametrize(
    "values", [("phone", "desktop"), (True, False), ("phone", None), (3, 7.5), (1.0, math.nan)]
)
def test_each_kind_of_visitor_gets_its_own_arm(values):
    policy, rates = adswitch.make("tracker", 2, seed=1), dict(zip(values, OPPOSITE.values(), strict=True))
    play(policy, rates, 10_000)
    assert play(policy, rates, 5000) > 0.95
    assert min(policy.probabilities(context={"device": "never seen"}).values()) > 0


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_amounts_in_any_unit(unit):
    policy = adswitch.make("tracker:rewards=amount", 2, seed=1)
    shares = [
        play(policy, OPPOSITE, 15_000, pay=lambda dice: unit * dice.lognormvariate(0, 1)) for _ in range(2)
    ]
    assert shares[1] > 0.93


def test_it_follows_a_change_in_one_segment_and_leaves_the_other():
    policy = adswitch.make("tracker", 2, seed=1)
    play(policy, OPPOSITE, 30_000)
    changed = OPPOSITE | {"phone": [0.03, 0.1]}
    play(policy, changed, 4000, seed=2)
    assert play(policy, changed, 5000, seed=3) > 0.95


def test_new_values_take_the_places_of_those_that_have_died_out():
    policy = adswitch.make("tracker", 2, seed=1)
    play(policy, {f"past {n}": [0.05, 0.05] for n in range(80)}, 5000)
    play(policy, OPPOSITE, 15_000)
    assert play(adswitch.from_bytes(policy.to_bytes()), OPPOSITE, 5000, seed=2) > 0.95


def test_equally_common_values_keep_their_places():
    policy, rates = adswitch.make("tracker", 2, seed=1), dict.fromkeys(map(str, range(80)), (0.05, 0.05))
    play(policy, rates, 5000)
    placed = list(policy.attributes.listed[0].values)
    play(policy, rates, 30_000, seed=2)
    assert (len(placed), policy.attributes.listed[0].values) == (63, placed)


def test_a_moving_mix_is_no_change():
    policy = adswitch.make("tracker", 2, seed=1)
    strong = {"phone": [0.6, 0.2], "desktop": [0.2, 0.6]}
    for rates in (strong, {"phone": strong["phone"]}, {"desktop": strong["desktop"]}):
        play(policy, rates, 10_000)
    assert policy.changes == []


def test_an_id_passed_by_mistake_costs_no_memory_and_hides_nothing():
    policy, sizes = adswitch.make("tracker", 2, seed=1), []
    for seed in range(2):
        share = play(policy, OPPOSITE, 15_000, seed, user=lambda dice: f"{dice.getrandbits(64):020}")
        sizes.append(len(policy.to_bytes()))
    assert (sizes[0], share > 0.95) == (sizes[1], True)


@pytest.mark.parametrize("among", [None, [2, 0]])
def test_choices_come_with_the_stated_probabilities(among):
    policy, context = adswitch.make("tracker", 3, seed=1), {"device": "phone"}
    play(policy, {"phone": [0.2, 0.1, 0.2], "desktop": [0.1, 0.2, 0.1]}, 500)
    chances = policy.probabilities(among, context=context)
    counts = Counter(policy.choose(among, context=context) for _ in range(30_000))
    assert {arm: counts[arm] / 30_000 for arm in chances} == pytest.approx(chances, abs=0.01)
    assert chances[policy.choose(among, context=context)] == policy.last_probability


def test_a_saved_policy_continues_exactly_and_arms_can_change():
    policy, more = (
        adswitch.make("tracker", 2, seed=1),
        {"basket": random.Random.random, "city": lambda d: str(d.randrange(99))},
    )
    play(policy, OPPOSITE, 150, **more)
    twin = adswitch.from_bytes(policy.to_bytes())
    assert play(policy, OPPOSITE, 9000, **more) == play(twin, OPPOSITE, 9000, **more)
    policy.add_arm(2)
    policy.remove_arm(0)
    assert (
        policy.probabilities(context={"device": "phone"})[2]
        > 0.5
        > policy.probabilities(context={"device": "desktop"})[2]
    )
    assert policy.choose(context={"device": "phone"}) in (1, 2)


values = st.one_of(
    st.none(), st.booleans(), st.text(max_size=3), st.floats(), st.integers(-(10**400), 10**400)
)


@given(
    st.lists(
        st.tuples(st.dictionaries(st.sampled_from("abcdefgh"), values), st.sampled_from([0, 0.5, 1])),
        max_size=40,
    ),
    st.sampled_from(["click", "amount"]),
)
def test_any_contexts_leave_proper_probabilities(visits, rewards):
    policy = adswitch.make("tracker", 3, rewards=rewards)
    for context, reward in visits:
        policy.update(policy.choose(context=context), reward, context=context)
        assert math.isclose(sum(policy.probabilities(context=context).values()), 1)


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        ("phone", "must map"),
        ({"device": ["phone"]}, "'device' must be text, a number"),
        ({"tags": {}}, "'tags' must be text, a number"),
        ({7: "x"}, "name must be"),
        (dict.fromkeys(map(str, range(codebook.MOST_ATTRIBUTES))), "at most 50"),
    ],
)
def test_a_bad_context_names_the_cause_and_changes_nothing(context, cause):
    play(policy := adswitch.make("tracker", 2, seed=1), OPPOSITE, 50)
    before = policy.to_bytes()
    for call in (lambda: policy.choose(context=context), lambda: policy.update(0, 1, context=context)):
        with pytest.raises(ValueError, match=cause):
            call()
    assert policy.to_bytes() == before


def naive_posterior(state, table, weights, odds, cuttings):
    """The chance that a table matters, and its effects, from a normal likelihood with its full covariance.

    `cuttings` has each cell's block and the log prior, for each way of cutting the cells.
    """
    alike, logs, means = DEFAULTS["shared_size"], [], []
    sizes = [
        (0, 0.01),
        (0, alike),
        (DEFAULTS["hidden_effect"], 0.01),
        (DEFAULTS["small_effect"], alike / 2),
        (DEFAULTS["large_effect"], alike / 2),
        (2, alike),
    ]
    for (kind, (own, shared)), (blocks, cost) in itertools.product(enumerate(sizes), cuttings):
        within = shared**2 + np.diag([own**2 * (kind != tables.HIDDEN), own**2, own**2])
        prior = np.kron(np.equal.outer(blocks, blocks), within)
        total = prior + np.diag(1 / weights.ravel())
        fit = stats.multivariate_normal(cov=total).logpdf(odds.ravel())
        logs.append(fit + state._log_prior(table, kind) + cost)
        means.append(prior @ np.linalg.solve(total, odds.ravel()))
    posterior = special.softmax(logs)
    return posterior[2 * len(cuttings) :].sum(), posterior @ means


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_table_is_the_average_over_all_kinds_and_cuts(seed, ordered):
    rng, state, arms, cells = np.random.default_rng(seed), Tables(3, 1), 3, 5
    weights, odds = rng.uniform(5, 60, (cells, arms)), rng.normal(0, 0.25, (cells, arms))
    state.weights[1 : 1 + cells], state.scores[1 : 1 + cells] = weights, weights * odds
    state.used[1], state.ordered[0] = cells, (cells - 1) * ordered
    bind(Tables.fit, state)(1)
    ways = [cuts for cuts in itertools.product([0, 1], repeat=3) if any(cuts)] if ordered else [(1, 1, 1)]
    cost = ordered * math.log(DEFAULTS["cuts"] / cells)
    cuttings = [(np.cumsum([0, 1, *cuts]), sum(cuts) * cost) for cuts in ways]
    matters, effects = naive_posterior(state, 1, weights, odds, cuttings)
    assert state.chances[1] == pytest.approx(matters, abs=1e-3)
    assert state.effects[1 : 1 + cells].ravel() == pytest.approx(effects, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_likely_pair_is_the_average_over_all_groups_of_its_lined_up_cells(seed):
    rng, state, pair, cells = np.random.default_rng(seed), Tables(3, 2), 3, 5
    weights, odds = rng.uniform(5, 60, (cells, 3)), rng.normal(0, 0.45, (cells, 3))
    own = slice(state.firsts[pair], state.firsts[pair] + cells)
    state.weights[own], state.scores[own] = weights, weights * odds
    state.used[pair], state.chances[pair] = cells, 1.0
    bind(Tables.fit, state)(pair)
    empty, *order = state.blocks.order[: cells + 1]
    cuttings = []
    for cuts in itertools.product([0, 1], repeat=cells - 1):
        blocks = np.cumsum([0, *cuts])
        # The Chinese restaurant process gives each group of n the weight `groups` times (n − 1)!.
        cost = (special.gammaln(np.bincount(blocks)) + math.log(DEFAULTS["groups"])).sum()
        cuttings.append((blocks[np.argsort(order)], cost))
    matters, effects = naive_posterior(state, pair, weights, odds, cuttings)
    assert (empty, state.chances[pair]) == (cells, pytest.approx(matters, abs=1e-3))
    assert state.effects[own].ravel() == pytest.approx(effects, abs=2e-3)
    assert abs(effects).max() > 0.05


@pytest.mark.parametrize(
    ("family", "limit"),
    [("No attribute matters", 1.25), ("One does", 0.3), ("Only a pair does", 0.5), ("A number matters", 0.5)],
)
def test_regret_beside_a_tracker_that_is_blind(family, limit):
    ours, blind = np.sum(
        [attributes.regrets(family, REPORTING, ["attributes", "blind"], number) for number in range(12)],
        axis=0,
    )
    assert ours < limit * blind


def test_mushrooms(shared):
    assert np.mean([attributes.mistakes("attributes", seed) for seed in range(5)]) < 65


unusual = st.sampled_from(
    [np.float64(2.5), np.str_("a"), np.True_, Decimal("1.5"), "x" * 101, "7", 2**53 + 1]
)


@given(st.lists(st.dictionaries(st.sampled_from("abc"), values | unusual), max_size=20))
def test_the_compiled_reader_agrees_with_the_rules_for_one_value(contexts):
    def listed():
        edges = [-codebook.LARGEST, -1.0, 0.0, 0.5, 2.0, 2.0**53]
        return [Attribute("a", True, edges=edges), Attribute("b", False, ["a", True, 0]), Attribute("c")]

    naive = listed()
    expected = [[each.code(context.get(each.name), True) for each in naive] for context in contexts]
    assert Attributes(2, False, listed()).coded(contexts, learning=True).tolist() == expected


def test_reading_keeps_no_reference_and_takes_any_mapping():
    play(policy := adswitch.make("tracker", 2, seed=1), OPPOSITE, 3000)
    context = {"device": "".join(["pho", "ne"])}
    before = [sys.getrefcount(each) for each in (context, context["device"], dict)]
    for _ in range(1000):
        policy.update(policy.choose(context=context), 0, context=context)
    assert [sys.getrefcount(each) for each in (context, context["device"], dict)] == before
    assert policy.probabilities(context=MappingProxyType(context)) == policy.probabilities(context=context)


def test_threads_do_not_mix_up_their_visitors():
    policy, interval = adswitch.make("tracker", 2, seed=1), sys.getswitchinterval()
    play(policy, {"phone": [0.9, 0.1], "desktop": [0.1, 0.9]}, 5000)

    def wrong(arm, context):
        return sum(
            policy.choose(context=context) != arm or policy.probabilities(context=context)[arm] < 0.9
            for _ in range(10_000)
        )

    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(2) as pool:
            found = list(pool.map(wrong, [0, 1], [{"device": "phone"}, {"device": np.str_("desktop")}]))
    finally:
        sys.setswitchinterval(interval)
    assert sum(found) < 3


def test_tastes_in_format_version_2_go_on():
    """The file is of a policy that played 10,000 visitors with OPPOSITE tastes."""
    policy = adswitch.load(Path(__file__).with_name("opposite.v2.bin"))
    assert play(policy, OPPOSITE, 2000, seed=2) > 0.97


@pytest.mark.parametrize("seed", range(5))
def test_cells_are_lined_up_by_their_first_principal_component(seed):
    rng, order = np.random.default_rng(seed), np.zeros(9, np.int64)
    weights = rng.uniform(50, 90, (9, 4)) * (np.arange(9) != 4)[:, None]
    scores = weights * (np.outer(rng.permutation(9) - 4, rng.normal(size=4)) + rng.normal(size=(9, 1)))
    assert Grouping(4).line_up(scores, weights, 9, order) == 1
    tastes = scores / (weights + grouping.PRIOR_WEIGHT)
    component = np.linalg.svd(tastes - tastes.mean(axis=1, keepdims=True))[0][:, 0]
    expected = [cell for cell in np.argsort(component) if cell != 4]
    assert order.tolist() in ([4, *expected], [4, *expected[::-1]])


@pytest.mark.parametrize(("swing", "follows"), [(0, False), (0.5, True)])
def test_the_level_follows_the_rewards_only_if_it_moves(swing, follows):
    level, truth = Level(), swing * np.sin(np.arange(60_000) / 2000) - 2.5
    level.begin_at(-2.5)
    errors, information = [], 0.0
    for odds, luck in zip(truth, np.random.default_rng(1).random(len(truth)), strict=True):
        rate = special.expit(level.value)
        information += rate * (1 - rate)
        level.learn((luck < special.expit(odds)) - rate, rate * (1 - rate), information)
        errors.append(abs(level.value - odds))
    assert (level.evidence > 0) == follows
    assert np.mean(errors[30_000:]) < (0.2 if follows else 0.04)
