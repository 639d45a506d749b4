import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import adswitch


def test_statuses(site):
    shop = site(reward_window_seconds=10)
    paid, unpaid = shop.decide(), shop.decide()
    assert [shop.reward(paid), shop.reward(paid.id, 0.5)] == ["accepted", "duplicate"]
    forged = unpaid.id[:-1] + ("0" if unpaid.id[-1] != "0" else "1")
    assert [shop.reward(each) for each in (forged, "nonsense", "", None, "f" * 99)] == ["unknown"] * 5
    shop.now += 10
    assert [shop.reward(unpaid), shop.reward(unpaid), shop.reward(paid)] == ["late", "late", "duplicate"]
    assert (sum(shop.by_arm("reward").values()), shop.results()["late_rewards"]) == (1, 1)


def test_visitors_and_requests_keep_their_decision_and_previews_count_for_nothing(site):
    shop = site(sticky_seconds=60)
    first = shop.decide(visitor=7, request_id="r")
    assert shop.decide(visitor="7") == shop.decide(request_id="r") == first
    assert shop.decide(visitor=7, preview=True) == first._replace(id=None)
    assert len({shop.decide(visitor="new", preview=True) for _ in range(20)}) == 1
    shop.now += 60
    assert shop.decide(visitor=7).id != first.id == shop.decide(request_id="r").id
    assert sum(shop.by_arm("decisions").values()) == 2


def test_a_reward_may_name_the_visitor(site):
    shop = site(sticky_seconds=0)
    shop.decide(visitor="v", among=["A"]), shop.decide(visitor="v", among=["B"])
    assert [shop.reward(visitor="v", event_id=1), shop.reward(visitor="w")] == ["accepted", "unknown"]
    shop.decide(visitor="v", among=["A"])
    assert shop.reward(visitor="v", event_id=1) == "duplicate"
    assert shop.by_arm("reward") == {"A": 0, "B": 1}


def test_a_returning_visitors_window_runs_from_their_latest_view(site):
    shop = site(reward_window_seconds=600)
    decision = shop.decide(visitor="v")
    shop.now += 1200
    assert shop.results()["open_decisions"] == 0
    assert shop.decide(visitor="v") == decision
    shop.now += 599
    assert (shop.reward(decision), shop.by_arm("rate")[decision.arm]) == ("accepted", 1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(st.randoms(use_true_random=True), st.sampled_from(["tracker", "ucb"]))
def test_settled_results_do_not_depend_on_the_order_of_rewards(site, order, policy):
    def outcome(arrange):
        shop = site("ABC", policy=policy, horizon=10_000)
        decisions = [shop.decide() for _ in range(900)]
        clicked = [
            each for each in decisions if shop.dice.random() < {"A": 0.4, "B": 0.1, "C": 0.2}[each.arm]
        ]
        for decision in arrange(clicked):
            shop.now += 1
            shop.reward(decision)
        return shop.settled()

    assert outcome(list) == outcome(lambda clicked: order.sample(clicked, len(clicked)))


@pytest.mark.parametrize("policy", ["tracker", "ucb"])
def test_a_saved_experiment_goes_on_exactly(site, tmp_path, policy):
    shop, twin, rates = site(policy=policy, horizon=10_000, holdout=0.1), site(), {"A": 0.2, "B": 0.1}
    shop.serve(rates, 3000)
    waiting = shop.decide(visitor="v")
    shop.experiment.save(tmp_path / "saved")
    twin.now, twin.dice = shop.now, pickle.loads(pickle.dumps(shop.dice))
    loaded = adswitch.Experiment.load(tmp_path / "saved", clock=twin.clock)
    twin.decide, twin.reward = loaded.decide, loaded.reward
    for each in (shop, twin):
        assert (each.decide(visitor="v"), each.reward(waiting)) == (waiting, "accepted")
    assert shop.serve(rates, 3000) == twin.serve(rates, 3000)
    assert shop.results() == loaded.results()


def test_load_tells_an_experiment_from_a_policy(tmp_path):
    experiment = adswitch.Experiment(2)
    experiment.decide()
    experiment.save(tmp_path / "saved")
    for copy in (adswitch.load(tmp_path / "saved"), pickle.loads(pickle.dumps(experiment))):
        assert copy.results()["open_decisions"] == 1
    with pytest.raises(ValueError, match="truncated"):
        adswitch.Experiment.from_bytes(experiment.to_bytes()[:500])


def test_looking_changes_no_decision(site):
    watched, unwatched, rates = site(), site(), {"A": 0.2, "B": 0.1}
    for _ in range(30):
        watched.results()
        assert watched.serve(rates, 100) == unwatched.serve(rates, 100)


def test_threads_share_one():
    experiment = adswitch.Experiment(3)
    with ThreadPoolExecutor(4) as pool:
        statuses = set(pool.map(lambda _: experiment.reward(experiment.decide()), range(8000)))
    arms = experiment.results()["arms"].values()
    assert (statuses, sum(arm["decisions"] for arm in arms), sum(arm["reward"] for arm in arms)) == (
        {"accepted"},
        8000,
        8000,
    )


def test_memory_is_bounded_by_the_open_and_sticky_decisions(site):
    shop, sizes = site(reward_window_seconds=60, sticky_seconds=60), []
    tracemalloc.start()
    for part in range(4):
        for visitor in range(25_000):
            shop.now += 0.1
            shop.decide(visitor=f"{part} {visitor}")
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[3] < 1.5 * sizes[1]


def test_edits_keep_the_evidence(site):
    shop = site()
    shop.serve({"A": 0.3, "B": 0.05}, 3000)
    shop.experiment.edit(arms=["A", "C"], holdout=0.1)
    assert shop.by_arm("status") == {"A": "active", "B": "retired", "C": "active"}
    shown = shop.serve({"A": 0.3, "C": 0.05}, 3000)
    assert 0 < shown.count("C") < 600
    assert shop.settled()["best"] == "A"


@pytest.mark.parametrize(
    ("offence", "cause"),
    [
        (lambda: adswitch.Experiment("AB"), "not the text"),
        (lambda: adswitch.Experiment(2, window=5), "window"),
        (lambda: adswitch.Experiment(2, holdout=2), "holdout"),
        (lambda: adswitch.Experiment(2, confirm="no"), "true or false"),
        (lambda: adswitch.Experiment(2, clock=5), "clock must be a function"),
        (lambda: adswitch.Experiment(2, policy="thompson"), "no closed form"),
        (lambda: adswitch.Experiment(2).decide(among=[5]), "no arm"),
        (lambda: adswitch.Experiment(2).decide(visitor=""), "visitor"),
        (lambda: adswitch.Experiment(2).reward("id", float("nan")), "between 0 and 1"),
        (lambda: adswitch.Experiment(2).reward("id", visitor="v"), "not both"),
    ],
)
def test_bad_input_names_the_cause(offence, cause):
    with pytest.raises(ValueError, match=cause):
        offence()


def test_the_holdout_gets_the_control_and_the_lift_is_over_it(site):
    shop = site("ABC", control="C", holdout=0.2)
    shown = shop.serve({"A": 0.3, "B": 0.02, "C": 0.1}, 20_000)
    assert shown[-5000:].count("C") / 5000 == pytest.approx(shop.by_arm("weight")["C"], abs=0.03)
    lift = shop.settled()["lift"]
    assert (lift["holdout_rate"], lift["estimate"]) == pytest.approx((0.1, 1.9), rel=0.2)
    assert "C" not in shop.serve({"A": 0.3, "B": 0.02}, 200, among=["A", "B"])
    shop.experiment.edit(control=None)
    assert shop.settled()["lift"] is None
    with pytest.raises(ValueError, match="control: 'Z' must be one of the arms"):
        shop.experiment.edit(control="Z")


@pytest.mark.parametrize(
    "settings", [{"holdout": 0.3}, {"attributes": ["a"]}, {"policy": "adswitch", "horizon": 10**5}]
)
def test_everyone_gets_the_winner_until_it_is_cleared(site, settings):
    shop, rates = site(**settings), {"A": 0.5, "B": 0.1}
    for visitor in range(100):
        shop.serve(rates, 1, visitor=visitor)
    shop.experiment.edit(winner="B")
    assert {shop.decide(visitor).arm for visitor in range(200)} == set(shop.serve(rates, 2000)) == {"B"}
    assert (shop.by_arm("weight"), shop.decide(preview=True).arm) == ({"A": 0, "B": 1}, "B")
    shop.experiment.edit(winner=None)
    assert shop.serve(rates, 4000).count("A") > 1500
