"""Choose plus update from Python, beside the faster of pymab and river."""

import numpy as np

import adswitch
from benchmarks.attributes import SETTINGS
from benchmarks.audiences import VISITORS, audience
from benchmarks.families import REPORTING
from benchmarks.peers import PYMAB, ask
from benchmarks.speed.simulation import ARMS, means
from benchmarks.speed.timing import fastest, row

HEADLINES = r"^tracker, (10 arms|4 arms and 5 )|3 arms, 1,000,000"


def ours(name, rates, draws):
    policy = adswitch.make(name, len(rates), horizon=len(draws), seed=1)
    for draw in draws:
        arm = policy.choose()
        policy.update(arm, 1.0 if draw < rates[arm] else 0.0)


def with_amounts(name, rates, draws):
    policy = adswitch.make(name, len(rates), seed=1, rewards="amount")
    for draw in draws:
        arm = policy.choose()
        policy.update(arm, 1000 * draw if draw < rates[arm] else 0.0)


def in_experiment(name, rates, draws):
    experiment = adswitch.Experiment(len(rates), seed=1)
    for draw in draws:
        decision = experiment.decide()
        if draw < rates[decision.arm]:
            experiment.reward(decision.id)


def with_attributes(policy, contexts, draws):
    for context, draw in zip(contexts, draws, strict=True):
        arm = policy.choose(context=context)
        policy.update(
            arm, 1.0 if draw < 0.05 + 0.04 * (arm == context["returning"]) else 0.0, context=context
        )


def experiment_with_attributes(contexts, draws):
    experiment = adswitch.Experiment(4, seed=1, attributes=list(contexts[0]))
    for context, draw in zip(contexts, draws, strict=True):
        decision = experiment.decide(context=context)
        if draw < 0.05 + 0.04 * (decision.arm == context["returning"]):
            experiment.reward(decision.id)


def attribute_rows():
    problem, draws = audience("One does", REPORTING, 0), np.random.default_rng(2).random(VISITORS).tolist()
    contexts = problem.contexts()

    def cost(work):
        return 1e6 * fastest(work, repeats=4) / VISITORS

    def tracker(arms, contexts):
        return cost(lambda: with_attributes(adswitch.make("tracker", arms, seed=1), contexts, draws))

    theirs = 1e6 * ask("wabbit_calls", SETTINGS[0], problem, 10_000) / 10_000
    name, usual = "Vowpal Wabbit's predict and learn", tracker(4, contexts)
    yield row("tracker, 4 arms and 5 attributes", usual, name, theirs, "µs", 0.05)
    yield row(
        "`Experiment`, the same",
        cost(lambda: experiment_with_attributes(contexts, draws)),
        name,
        theirs,
        "µs",
        0.5,
    )
    wide = [
        each | {f"{key}{copy}": value for copy in range(9) for key, value in each.items()}
        for each in contexts
    ]
    yield row("tracker, 40 arms and 5 attributes", tracker(40, contexts), "4 arms", usual, "µs", 10)
    yield row("tracker, 4 arms and 50 attributes", tracker(4, wide), "5 attributes", usual, "µs", 10)


def microseconds(loop, name, arms, rounds, scale=1.0):
    """`loop` is one of ours, or the name of a peer's."""
    rates, draws = (scale * means(arms)).tolist(), np.random.default_rng(2).random(rounds).tolist()
    if isinstance(loop, str):
        return 1e6 * ask(loop, name, rates, draws) / rounds
    return 1e6 * fastest(lambda: loop(name, rates, draws), repeats=5) / rounds


def measure(quick):
    rows = []
    for name in ("ucb", "thompson", "tracker"):
        for arms in [10] if quick else ARMS:
            peers = {f"pymab {PYMAB[name]}": microseconds("pymab_calls", name, arms, 20_000)}
            if name != "tracker":
                peers["river"] = microseconds("river_calls", name, arms, max(1200, 20_000 // arms))
            peer = min(peers, key=peers.get)
            cost = microseconds(ours, name, arms, 20_000)
            rows.append(row(f"{name}, {arms:,} arms", cost, peer, peers[peer], "µs", 0.5))
    for arms, rounds in (
        [(3, 100_000)] if quick else [(3, 20_000), (3, 1_000_000), (10, 100_000), (100, 100_000)]
    ):
        cost, peer = (
            microseconds(loop, "tracker", arms, rounds, 0.05) for loop in (in_experiment, "pymab_calls")
        )
        work = f"`Experiment` at click rates, {arms} arms, {rounds:,} open decisions"
        rows.append(row(work, cost, f"pymab {PYMAB['tracker']}", peer, "µs", 1))
    for arms in [10] if quick else (2, 10, 100):
        cost, peer = (
            microseconds(loop, "tracker", arms, 20_000, 0.05) for loop in (with_amounts, "pymab_calls")
        )
        rows.append(
            row(f"tracker with amounts, {arms} arms", cost, f"pymab {PYMAB['tracker']}", peer, "µs", 0.5)
        )
    return [*rows, *attribute_rows()]
