"""What a simulation measured."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adswitch import checks
from adswitch.simulation.scenario import Scenario
from adswitch.simulation.world import World

STEPS = 200  # points on a curve


def step_ends(horizon: int) -> NDArray[np.int64]:
    steps = min(STEPS, horizon)
    return np.arange(1, steps + 1) * horizon // steps


def standard_error(values: NDArray[Any]) -> Any:
    """Of the mean over the first axis; NaN for a single run."""
    if len(values) < 2:
        return values.sum(axis=0) * math.nan
    return values.std(axis=0, ddof=1) / math.sqrt(len(values))


class RunTotals:
    """The raw outcome of a batch of runs. Pulls are summed at once, since they are large."""

    def __init__(self, scenario: Scenario, runs: int) -> None:
        steps = min(STEPS, scenario.horizon)
        self.curves = np.zeros((runs, steps))
        self.earned, self.oracle_earned = np.zeros((2, runs))
        self.pulls, self.squared_pulls = np.zeros((2, steps, len(scenario.arms)))
        self.changes: list[list[int]] = []

    def record(self, run: int, world: World, changes: Iterable[Any]) -> None:
        self.curves[run], self.earned[run], self.oracle_earned[run] = (
            world.curve,
            world.earned,
            world.oracle_earned,
        )
        pulls = world.pulls.astype(float)
        self.pulls += pulls
        self.squared_pulls += pulls * pulls
        self.changes.append([change.round for change in changes])


class PolicyResult:
    """One policy's runs.

    Attributes:
        regret: By run, the best mean less the played arm's mean, summed over the rounds.
        realised_regret: By run, the rewards that each round's best arm drew, less those received. The best
            arm is the one with the highest mean, not the luckiest in hindsight.
        reward: By run, the rewards received.
        curves: By run and step, the regret after each of `rounds`, which are 200 even steps.
        share, share_error: By step and arm, the mean share of the traffic and its standard error.
        changes: By run, the rounds at which the policy reported a change.
        delays: By run and change of the best arm, the rounds until the next report. NaN if another such
            change or the end came first.
        false_alarms: By run, the reports that no change of any mean accounts for. Drift changes the means in
            every round.
    """

    def __init__(self, scenario: Scenario, tallies: Iterable[RunTotals]) -> None:
        self.scenario = scenario
        self.rounds = step_ends(scenario.horizon)  # where the curves' steps end
        self.changes: list[NDArray[np.int64]] = []  # for each run, the rounds of its reports
        pulls, squared_pulls = np.zeros((2, len(self.rounds), len(scenario.arms)))
        per_run = []
        for tally in tallies:
            pulls += tally.pulls
            squared_pulls += tally.squared_pulls
            per_run.append((tally.curves, tally.earned, tally.oracle_earned - tally.earned))
            self.changes += [np.array(rounds, np.int64) for rounds in tally.changes]
        self.curves, self.reward, self.realised_regret = map(np.concatenate, zip(*per_run, strict=True))
        self.regret: NDArray[np.float64] = self.curves[:, -1].copy()
        runs, lengths = len(self.regret), np.diff(self.rounds, prepend=0)[:, None]
        self.share = pulls / runs / lengths  # step, arm
        variance = np.maximum(squared_pulls / runs - (pulls / runs) ** 2, 0) / (runs - 1 or math.nan)
        self.share_error = np.sqrt(variance) / lengths

    @cached_property
    def delays(self) -> NDArray[np.float64]:
        """Per run and change of the best arm: rounds until a report; NaN if the next change came first."""
        true = self.scenario.best_arm_changes
        limits = np.append(true[1:], self.scenario.horizon)
        delays = np.full((len(self.changes), len(true)), math.nan)
        for run, reports in enumerate(self.changes):
            first = np.append(reports, math.inf)[np.searchsorted(reports, true, side="right")]
            delays[run] = np.where(first <= limits[: len(true)], first - true, math.nan)
        return delays

    @cached_property
    def false_alarms(self) -> NDArray[np.int64]:
        """Per run: reports beyond what the changes of the means so far can account for."""
        alarms = np.zeros(len(self.changes), np.int64)
        for run, reports in enumerate(self.changes):
            if len(reports):
                surplus = np.arange(1, len(reports) + 1) - self.scenario.changes_until(reports - 1)
                alarms[run] = surplus.max(initial=0)
        return alarms

    def per_run(self) -> dict[str, NDArray[Any]]:
        detected = np.isfinite(self.delays).sum(axis=1)
        return {
            "regret": self.regret,
            "realised_regret": self.realised_regret,
            "reward": self.reward,
            "reports": np.array([len(reports) for reports in self.changes]),
            "detected": detected,
            "detection_delay": np.nansum(self.delays, axis=1) / np.where(detected, detected, math.nan),
            "false_alarms": self.false_alarms,
        }

    def summary(self) -> dict[str, float | None]:
        """Each measure's mean over the runs and its standard error; None where there is none."""
        figures = {}
        for name, values in self.per_run().items():
            known = values[np.isfinite(values)]
            figures[name] = known.mean() if len(known) else math.nan
            figures[f"{name}_error"] = standard_error(known)
        return {name: None if math.isnan(value) else float(value) for name, value in figures.items()}

    def table(self, kind: str) -> dict[str, NDArray[Any]]:
        match checks.one_of("table", kind, ("runs", "curves", "shares", "changes")):
            case "runs":
                return {"run": np.arange(len(self.regret)), **self.per_run()}
            case "curves":
                mean, error = self.curves.mean(axis=0), standard_error(self.curves)
                return {"round": self.rounds, "regret": mean, "regret_error": error}
            case "shares":
                return {
                    "round": self.rounds.repeat(len(self.scenario.arms)),
                    "arm": np.tile(self.scenario.arms, len(self.rounds)),
                    "share": self.share.ravel(),
                    "share_error": self.share_error.ravel(),
                }
        runs = np.arange(len(self.changes)).repeat([len(reports) for reports in self.changes])
        return {"run": runs, "round": np.concatenate(self.changes)}


class Results(Mapping[str, PolicyResult]):
    """Each policy's result, keyed by its spec as given."""

    def __init__[Result](
        self, scenario: Scenario, policies: dict[str, PolicyResult], seed: int, delay: int, batch: int
    ) -> None:
        self.scenario, self.seed, self.delay, self.batch = scenario, seed, delay, batch
        self._policies = policies
        self.runs = len(next(iter(policies.values())).regret)

    def __getitem__(self, label: str) -> PolicyResult:
        return self._policies[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._policies)

    def __len__(self) -> int:
        return len(self._policies)

    def __repr__(self) -> str:
        regrets = ", ".join(f"{label}: {result.regret.mean():,.1f}" for label, result in self.items())
        return f"<Results of {self.runs} runs, mean regret {regrets}>"

    def table(self, kind: str = "runs") -> dict[str, NDArray[Any]]:
        """Tidy columns for `pandas.DataFrame`: "runs", "curves", "shares" or "changes"."""
        return stacked(({"policy": label}, result.table(kind)) for label, result in self.items())


def stacked(parts: Iterable[tuple[Mapping[str, Any], dict[str, NDArray[Any]]]]) -> dict[str, NDArray[Any]]:
    """Join tables, each with some constant columns put in front."""
    tables = []
    for constants, columns in parts:
        rows = len(next(iter(columns.values())))
        tables.append({name: np.full(rows, value) for name, value in constants.items()} | columns)
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
