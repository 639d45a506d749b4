"""What the peers are asked to do. Times are in seconds, and are taken here."""

import pickle
import sys

import numpy as np
import pymab
import pymab.policies
from river import bandit, proba
from vowpalwabbit import Workspace

from benchmarks.peers import PYMAB
from benchmarks.speed.timing import fastest


def _pymab_policy(name, arms):
    return getattr(pymab.policies, f"{PYMAB[name]}Policy")(n_arms=arms)


def pymab_calls(name, rates, draws):
    def loop():
        policy, rng = _pymab_policy(name, len(rates)), np.random.default_rng(1)
        for draw in draws:
            arm = policy.select_action(rng=rng)
            policy.update(action=arm, reward=1.0 if draw < rates[arm] else 0.0)

    return fastest(loop, repeats=5)


def river_calls(name, rates, draws):
    def loop():
        policy = bandit.UCB(delta=1) if name == "ucb" else bandit.ThompsonSampling(proba.Beta())
        arms = range(len(rates))
        for draw in draws:
            arm = policy.pull(arms)
            policy.update(arm, draw < rates[arm])

    return fastest(loop, repeats=5)


def pymab_simulation(name, means, horizon, runs=1):
    """For one run in its Rust simulator."""
    experiment = pymab.Experiment(
        environment=pymab.BanditEnvironment(means=np.array(means), reward_model=pymab.BernoulliReward()),
        policies={name: _pymab_policy(name, len(means))},
        config=pymab.ExperimentConfig(horizon=horizon, n_replicates=runs, seed=1, backend="rust"),
    )
    return fastest(experiment.run, repeats=2) / runs


def pymab_search(means):
    """For its Rust simulator to make as many pulls as its successive elimination needs."""
    luck, pulls = np.random.default_rng(1), []
    for _ in range(3):
        policy = _pymab_policy("successive-elimination", len(means))
        while policy.step % 100 or policy.active.sum() > 1:
            arm = policy.select_action(rng=luck)
            policy.update(action=arm, reward=float(luck.random() < means[arm]))
        pulls.append(policy.step)
    return pymab_simulation("successive-elimination", means, int(np.mean(pulls)), runs=4)


def _wabbit_lines(problem):
    """For each visitor. A number comes as one of ten ranges, since Vowpal Wabbit's model is linear."""
    arms = [f"|A arm{arm}" for arm in range(problem.rates.shape[1])]
    deciles = {
        name: np.quantile(column, np.arange(1, 10) / 10).searchsorted(column)
        for name, column in problem.columns.items()
        if column.dtype.kind == "f"
    }
    for context in problem._replace(columns=problem.columns | deciles).contexts():
        yield ["shared |U " + " ".join(f"{name}={value}" for name, value in context.items()), *arms]


def wabbit_choices(settings, problem, paid, seed):
    workspace, rng, shown = Workspace(settings), np.random.default_rng([seed, 1]), []
    for lines, rewards in zip(_wabbit_lines(problem), paid, strict=True):
        chances = workspace.predict(lines)
        shown.append(arm := min(int(np.searchsorted(np.cumsum(chances), rng.random())), len(rewards) - 1))
        lines[1 + arm] = f"0:{-rewards[arm]}:{chances[arm]} {lines[1 + arm]}"
        workspace.learn(lines)
    return shown


def wabbit_calls(settings, problem, rounds):
    """It gets its lines ready-made, so that only predict and learn are timed."""
    workspace, examples = Workspace(settings), list(_wabbit_lines(problem))[:rounds]
    pairs = [(lines, [*lines[:-1], "0:0:0.25 " + lines[-1]]) for lines in examples]
    return fastest(lambda: [(workspace.predict(a), workspace.learn(b)) for a, b in pairs], repeats=4)


while sys.stdin.buffer.peek(1):
    function, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(globals()[function](*arguments), sys.stdout.buffer)
    sys.stdout.buffer.flush()
