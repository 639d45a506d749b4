"""The planner's estimates beside simulations of the same problems."""

import numpy as np

import adswitch
from adswitch.planning.plan import plan
from adswitch.planning.searching import one_ahead
from adswitch.policies.state import NO_ARM
from adswitch.simulation.identification import identify
from benchmarks.claims.page import span

# Base rate, difference, arms.
PROBLEMS = [
    (0.2, 0.3, 2),
    (0.1, 0.3, 3),
    (0.01, 0.02, 2),
    (0.5, 0.1, 2),
    (0.02, 0.04, 5),
    (0.1, 0.15, 20),
    (0.2, 0.2, 100),
]
DAILY_TRAFFIC = 2000
HEADER = ["Base rate", "Difference", "K"]


def plans(page):
    for problem in PROBLEMS[: 2 if page.quick else None]:
        yield problem, plan(*problem, daily_traffic=DAILY_TRAFFIC)


def agreement(ratios):
    return f"simulation takes {span(ratios)} times the plan", np.abs(np.subtract(ratios, 1)).max() < 1 / 3


def means_of(needs):
    return one_ahead(needs.base_rate, needs.base_rate + needs.difference, needs.arms)


def rounds_to_learn(needs, runs):
    means, luck, rounds = means_of(needs), np.random.default_rng(1), 0
    for seed in range(runs):
        policy = adswitch.make(needs.tracking.spec, needs.arms, horizon=needs.tracking.horizon, seed=seed)
        state = policy.state
        while state.leader == NO_ARM if needs.arms == 2 else state.bad_count < needs.arms - 1:
            arm = policy.choose()
            policy.update(arm, luck.random() < means[arm])
        rounds += state.choices
    return rounds / runs


def rounds_to_notice(needs, runs):
    """Leaves out runs that are learning anew after a false restart: they adapt without a report."""
    means, tracking = means_of(needs), needs.tracking
    change = tracking.horizon // 2
    scenario = adswitch.Scenario([means, means[::-1]], [0, change], tracking.horizon)
    result = adswitch.simulate(scenario, tracking.spec, runs, 1)[tracking.spec]
    recently = change - 1.5 * tracking.learn.visitors
    settled = [not ((recently < reports) & (reports <= change)).any() for reports in result.changes]
    return np.nan_to_num(result.delays[settled], nan=change).mean()


def searches(page):
    rows, ratios = [], []
    for problem, needs in plans(page):
        rows.append(list(problem))
        for name in ("track-and-stop", "track-and-stop:threshold=practical"):
            method = needs.methods[name]
            pulls = identify(means_of(needs), method.spec, page.runs(400 if needs.arms < 10 else 60), 1).pulls
            ratios.append(pulls.mean() / method.visitors)
            in_time = (pulls <= method.unlucky.visitors).mean()
            rows[-1] += [f"{method.visitors:,}", f"{pulls.mean():,.0f}", f"{in_time:.0%}"]
    page.section("The planner")
    page.finding("`plan`: within a third for track-and-stop", *agreement(ratios))
    page.say("""
        The figures for `naive` and `median-elimination` are their exact schedules. Those for track-and-stop
        are estimates, and "in time" is the share of runs that ended within the figure for bad luck.""")
    columns = [[f"{threshold}: planned", "Simulated", "In time"] for threshold in ("Proven", "Practical")]
    page.table([*HEADER, *columns[0], *columns[1]], rows)


def tracking(page):
    rows, ratios = [], []
    for problem, needs in plans(page):
        planned = needs.tracking
        learn = rounds_to_learn(needs, page.runs(int(np.clip(1e6 / planned.learn.visitors, 3, 100))))
        notice = rounds_to_notice(needs, page.runs(400 if needs.arms == 2 else 40))
        ratios += [learn / planned.learn.visitors, notice / planned.notice.visitors]
        figures = (planned.horizon, planned.learn.visitors, learn, planned.notice.visitors, notice)
        rows.append([*problem, *(f"{figure:,.0f}" for figure in figures)])
    page.finding("`plan`: within a third for AdSwitch", *agreement(ratios))
    page.say("""
        AdSwitch's visitors until it has one leader, and from a swap of the leader until its report. The
        second leaves out runs that a false restart shortly before the swap had sent back to learning.""")
    page.table([*HEADER, "T", "To learn: planned", "Simulated", "To notice: planned", "Simulated"], rows)
