"""Choose plus update from Python, beside the faster of pymab and river."""

import numpy as np

import adswitch
from benchmarks.speed.peers import PYMAB, pymab_policy, river_policy
from benchmarks.speed.simulation import ARMS, means
from benchmarks.speed.timing import fastest, row


def ours(name, rates, draws):
    policy = adswitch.make(name, len(rates), horizon=len(draws), seed=1)
    for draw in draws:
        arm = policy.choose()
        policy.update(arm, 1.0 if draw < rates[arm] else 0.0)


def in_experiment(name, rates, draws):
    experiment = adswitch.Experiment(len(rates), seed=1)
    for draw in draws:
        decision = experiment.decide()
        if draw < rates[decision.arm]:
            experiment.reward(decision.id)


def with_pymab(name, rates, draws):
    policy, rng = pymab_policy(name, len(rates)), np.random.default_rng(1)
    for draw in draws:
        arm = policy.select_action(rng=rng)
        policy.update(action=arm, reward=1.0 if draw < rates[arm] else 0.0)


def with_river(name, rates, draws):
    policy, arms = river_policy(name), range(len(rates))
    for draw in draws:
        arm = policy.pull(arms)
        policy.update(arm, draw < rates[arm])


def microseconds(loop, name, arms, rounds, scale=1.0):
    rates, draws = (scale * means(arms)).tolist(), np.random.default_rng(2).random(rounds).tolist()
    return 1e6 * fastest(lambda: loop(name, rates, draws), repeats=2) / rounds


def measure(quick):
    rows = []
    for name in ("ucb", "thompson", "tracker"):
        for arms in [10] if quick else ARMS:
            peers = {f"pymab {PYMAB[name]}": microseconds(with_pymab, name, arms, 20_000)}
            if name != "tracker":
                peers["river"] = microseconds(with_river, name, arms, max(1200, 20_000 // arms))
            peer = min(peers, key=peers.get)
            cost = microseconds(ours, name, arms, 20_000)
            rows.append(row(f"{name}, {arms:,} arms", cost, peer, peers[peer], "µs", 0.5))
    for arms, rounds in (
        [(3, 100_000)] if quick else [(3, 20_000), (3, 1_000_000), (10, 100_000), (100, 100_000)]
    ):
        cost, peer = (
            microseconds(loop, "tracker", arms, rounds, 0.05) for loop in (in_experiment, with_pymab)
        )
        work = f"`Experiment` at click rates, {arms} arms, {rounds:,} open decisions"
        rows.append(row(work, cost, f"pymab {PYMAB['tracker']}", peer, "µs", 1))
    return rows
