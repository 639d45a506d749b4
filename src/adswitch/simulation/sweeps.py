"""Every combination of some scenarios, policies, parameters and kinds of feedback, from one file."""

import itertools
import math
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from adswitch import checks
from adswitch.policies.registry import DEFAULT_POLICY, parse_spec
from adswitch.progress import Progress
from adswitch.simulation.files import check_keys, load_scenario, reading_toml, scenario_from
from adswitch.simulation.parallel import MOST_RUNS
from adswitch.simulation.results import stacked
from adswitch.simulation.runner import Comparison, run_comparisons
from adswitch.simulation.scenario import Scenario

KEYS = ("scenarios", "policies", "horizon", "delay", "batch", "runs", "seed")
MOST_COMBINATIONS = 10_000


def sweep(
    path: str | PathLike[str],
    workers: int | None = None,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> dict[str, NDArray[Any]]:
    """Run every combination in a TOML file, and return columns with one row per run.

    Args:
        path: The file. docs/simulate.md shows its keys.
        workers: Threads, by default one per core. No result depends on it.
        executor: Any `concurrent.futures.Executor`, in place of threads.
        progress: Is called with the finished share, from 0 to 1.
    """
    with reading_toml(Path(path)) as settings:
        comparisons = _comparisons(settings, Path(path).parent)
    specs = {spec: parse_spec(spec) for spec in comparisons[0].builders}
    parameters = dict.fromkeys(*given for _, given in specs.values())
    parts = []
    with closing(run_comparisons(comparisons, workers, executor, progress)) as finished:
        for results in finished:
            scenario = results.scenario
            for spec, (name, given) in specs.items():
                constants = {"scenario": scenario.name, "horizon": scenario.horizon}
                constants |= {
                    "delay": results.delay,
                    "batch": results.batch,
                    "policy": spec,
                    "algorithm": name,
                }
                constants |= {f"parameter_{key}": given.get(key) for key in parameters}
                parts.append((constants, results[spec].table("runs")))
    return stacked(parts)


def _comparisons(settings: Mapping[str, Any], folder: Path) -> list[Comparison]:
    check_keys("sweep", settings, KEYS, required=["scenarios"])
    sources, horizons = _options(settings, "scenarios"), _options(settings, "horizon")
    delays, batches = _options(settings, "delay", 0), _options(settings, "batch", 1)
    specs = [*_specs(entry) for entry in _options(settings, "policies", DEFAULT_POLICY)]
    runs = checks.whole("runs", settings.get("runs", 100))
    combinations = _counted(sources, horizons, delays, batches, specs)
    checks.whole("the number of runs in all", runs * combinations, high=MOST_RUNS)
    scenarios = [
        scenario_from(each) if isinstance(each, dict) else load_scenario(str(each), folder)
        for each in sources
    ]
    names = [scenario.name for scenario in scenarios]
    if len(set(names)) < len(names):
        raise ValueError(f"two scenarios are called {max(names, key=names.count)!r}: give each its own name")
    return [
        Comparison.checked(_stretched(scenario, horizon), specs, runs, settings.get("seed", 0), delay, batch)
        for scenario, horizon, delay, batch in itertools.product(scenarios, horizons, delays, batches)
    ]


def _options(settings: Mapping[str, Any], key: str, default: object = None) -> list[Any]:
    value = settings.get(key, default)
    if value == []:
        raise ValueError(f"{key} is an empty list")
    return value if isinstance(value, list) else [value]


def _counted(*options: list[Any]) -> int:
    return checks.whole("the number of combinations", math.prod(map(len, options)), high=MOST_COMBINATIONS)


def _specs(entry: object) -> list[str]:
    """A spec, or a table with a policy's `name` and the values of its parameters."""
    if isinstance(entry, str):
        return [entry]
    if not isinstance(entry, dict) or "name" not in entry:
        raise ValueError(f"a policy must be a spec, or a table with its name and parameters, not {entry}")
    choices = [[f"{key}={value}" for value in _options(entry, key)] for key in entry if key != "name"]
    _counted(*choices)
    return [f"{entry['name']}:{','.join(picked)}".rstrip(":") for picked in itertools.product(*choices)]


def _stretched(scenario: Scenario, horizon: object) -> Scenario:
    """The same story, told in `horizon` rounds."""
    if horizon is None:
        return scenario
    rounds = checks.whole("horizon", horizon)
    return Scenario(
        scenario.means,
        [start * rounds // scenario.horizon for start in scenario.starts.tolist()],
        rounds,
        drift=scenario.drift.tolist(),
        rewards=scenario.rewards,
        concentration=scenario.concentration,
        arms=scenario.arms,
        name=scenario.name,
    )
