"""Tracker's regret beside its rivals': python -m benchmarks.regret [--problems N] [--tuning]

With no options it also puts the headline figures into docs/figures.md.
"""

import argparse
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import adswitch
from benchmarks import sites
from benchmarks.families import FAMILIES, REPORTING, TUNING, a_thousand_changes, problems
from benchmarks.figures import publish, table
from benchmarks.published import PROBLEMS

RIVAL = "glr-klucb:alpha0=0.1"
UNFORCED = "glr-klucb:alpha0=0"
DISCOUNTED = [f"discounted-thompson:gamma={gamma}" for gamma in (0.997, 0.9997, 0.99997)]
POLICIES = ["tracker", RIVAL, "thompson", *DISCOUNTED]
DAYS = 50  # in a problem, when its rewards come daily
FEEDBACK = {
    "at once": lambda horizon: {},
    "1,000 rounds late": lambda horizon: {"delay": 1000},
    "daily": lambda horizon: {"batch": horizon // DAYS},
}
DECADES = {"1e4 to 1e5": (1e4, 1e5), "1e5 to 1e6": (1e5, 1e6)}


def regrets(family, policies, count, feedback, purpose=REPORTING, longest=np.inf):
    """The problems' horizons, and each policy's regret in one run of each."""
    horizons, found = [], defaultdict(list)
    for seed, scenario in enumerate(problems(family, count, purpose)):
        if scenario.horizon <= longest:
            horizons.append(scenario.horizon)
            lag = FEEDBACK[feedback](scenario.horizon)
            for label, result in adswitch.simulate(scenario, policies, 1, seed, workers=1, **lag).items():
                found[label].append(result.regret[0])
    return np.array(horizons), {label: np.array(values) for label, values in found.items()}


def scored(horizons, found, low=0, high=np.inf):
    """Mean regret over √horizon, the rate at which it grows under change: all horizons count alike."""
    kept = (low <= horizons) & (horizons < high)
    return {
        label: np.mean(values[kept] / np.sqrt(horizons[kept])) if kept.any() else np.nan
        for label, values in found.items()
    }


def scores(*arguments, **keywords):
    return scored(*regrets(*arguments, **keywords))


def geometric_mean(ratios):
    return float(np.exp(np.nanmean(np.log(ratios))))


def ratios(score):
    """Tracker's regret over that of the rival, Thompson, the best discount, and the best of all these."""
    others = [score[RIVAL], score["thompson"], min(score[spec] for spec in DISCOUNTED)]
    return [score["tracker"] / other for other in (*others, min(others))]


def ratio_table(header, rows):
    def cell(ratio):
        return "–" if np.isnan(ratio) else f"**{ratio:.2f}**" if ratio > 1 else f"{ratio:.2f}"

    means = [geometric_mean(column) for column in zip(*rows.values(), strict=True)]
    lines = [[name, *map(cell, values)] for name, values in (rows | {"Geometric mean": means}).items()]
    return table(["Family", *header], lines)


def published_table():
    rows = []
    for name, scenario in PROBLEMS.items():
        summaries = [each.summary() for each in adswitch.simulate(scenario, POLICIES[:2], 1000).values()]
        rows.append([name, *(f"{each['regret']:.0f} ± {each['regret_error']:.0f}" for each in summaries)])
    return table(["Problem", *(f"`{spec}`" for spec in POLICIES[:2])], rows)


def on_a_site(family, delay, purpose, seed):
    scenario = sites.LEVELS[family](np.random.default_rng([purpose, 100, seed]))
    results = adswitch.simulate(scenario, ["tracker", "thompson"], 1, seed, workers=1, delay=delay)
    return [each.regret[0] / np.sqrt(scenario.horizon) for each in results.values()]


def sites_table(count, purpose):
    """Against Thompson sampling, which does not notice a shared level and so is not misled by one."""

    def ratio(family, delay):
        found = pool.map(partial(on_a_site, family, delay, purpose), range(count), chunksize=20)
        return np.divide(*np.sum(list(found), axis=0))

    with ProcessPoolExecutor() as pool:
        rows = {family: [ratio(family, delay) for delay in (0, sites.DELAY)] for family in sites.LEVELS}
    drawn = [sites.sends(np.random.default_rng([purpose, 101, seed])) for seed in range(count)]
    ours, theirs = (
        sum(
            sites.regret_of_sends(spec, *each, np.random.default_rng(seed)) for seed, each in enumerate(drawn)
        )
        for spec in ("tracker", "thompson")
    )
    return ratio_table(["Rewards at once", f"{sites.DELAY} rounds late"], rows) + (
        f"\n\nIn 3 to 10 large batches, it has {ours / theirs:.2f} times batched Thompson sampling's."
    )


def thousand_changes(count, purpose):
    """Against GLR restarts without forced exploration, which lead on such problems."""
    drawn = (a_thousand_changes(np.random.default_rng([purpose, 102, seed])) for seed in range(count))
    specs = ["tracker", UNFORCED, RIVAL]
    ours, *theirs = np.sum(
        [
            [each.regret[0] for each in adswitch.simulate(problem, specs, 1, seed).values()]
            for seed, problem in enumerate(drawn)
        ],
        axis=0,
    )
    return (
        f"With about 1,000 changes in 100,000 rounds, it has {ours / theirs[0]:.2f} times the regret of "
        f"`{UNFORCED}`, and {ours / theirs[1]:.2f} times that of `{RIVAL}`."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--problems", type=int, default=300, help="per family; a fifth of it with late feedback"
    )
    parser.add_argument("--tuning", action="store_true", help="use the seeds on which constants are chosen")
    options = parser.parse_args()
    measured, on_sites = {}, 4 * options.problems  # There a few runs carry much of the mean.
    with ProcessPoolExecutor() as pool:
        for feedback in FEEDBACK:
            count = options.problems if feedback == "at once" else max(options.problems // 5, 1)
            purpose = TUNING if options.tuning else REPORTING
            work = partial(regrets, policies=POLICIES, count=count, feedback=feedback, purpose=purpose)
            measured[feedback] = dict(zip(FAMILIES, pool.map(work, FAMILIES), strict=True))
            print(f"Measured with rewards {feedback}", file=sys.stderr)
    prompt, *late = measured.values()
    rivals = ["GLR-klUCB", "Thompson", "Discounted Thompson", "The best of these"]
    rows = {
        family: ratios(scored(*found)) + [ratios(scored(*found, *span))[-1] for span in DECADES.values()]
        for family, found in prompt.items()
    }
    late_rows = {
        family: [ratio for each in late for ratio in ratios(scored(*each[family]))[::3]]
        for family in FAMILIES
    }
    late_header = [
        f"{name}: {rival}" for name in ("1,000 rounds late", "Daily") for rival in ("GLR-klUCB", "the best")
    ]
    text = "\n\n".join(
        [
            f"Rewards at once, {options.problems} problems per family:",
            ratio_table([*rivals, *(f"The best, T {name}" for name in DECADES)], rows),
            f"Rewards late, or in {DAYS} daily batches, for all policies alike; {count} problems per family:",
            ratio_table(late_header, late_rows),
            f"Click rates that move together, against Thompson sampling; {on_sites:,} problems each:",
            sites_table(on_sites, purpose),
            thousand_changes(max(options.problems // 10, 1), purpose),
            "Mean regret over 1,000 runs of the published problems, ± one standard error:",
            published_table(),
        ]
    )
    print(text)
    if not sys.argv[1:]:
        publish("regret", ratio_table(rivals, {family: row[: len(rivals)] for family, row in rows.items()}))


if __name__ == "__main__":
    main()
