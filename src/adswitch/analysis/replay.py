"""What a policy would have earned on logged traffic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from adswitch import checks
from adswitch.logs.log import Decisions, Provenance
from adswitch.logs.options import LogOptions
from adswitch.logs.reader import read_decisions
from adswitch.logs.sources import Sources
from adswitch.progress import Progress
from adswitch.stats.amounts import Coins
from adswitch.stats.noise import Floats
from adswitch.stats.rates import Rate, rate_with
lazy from adswitch.analysis.tape import Tape, play, play_with_attributes
lazy from adswitch.policies.registry import builder, for_amounts, make

# No estimate is given from an effective sample smaller than this.
FEWEST_EFFECTIVE = 30
# Nor for a policy that has learned from fewer rows than this, or than there are arms.
FEWEST_ROUNDS = 10
# The share of all chances to show an arm that may be too slim for the pace of rejection replay.
SLIM_SHARE = 0.05
# Weights that are right have mean 1. They may miss it by this much, or by four standard errors.
WEIGHT_TOLERANCE = 0.1
STRETCHES = 20
CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class PolicyValue:
    """Estimates of a policy's mean reward per decision, from rewards r with weights w.

    The intervals are Wilson's, for the effective sample size (Σw)² / Σw², or for fewer rows where the
    estimate's own variance calls for it.

    Attributes:
        ips: Σwr / rows.
        snips: Σwr / Σw.
        rejection: The mean reward of the accepted rows, with those whose probability is below the pace
            weighted up. None if they are worth fewer than 30.
        rounds: How many rows the policy learned from.
        curve: `snips` up to each of the rows `Replay.curve_rows`.
    """

    ips: Rate
    snips: Rate
    rejection: Rate | None
    effective_sample_size: float
    rounds: int
    largest_weight: float
    curve: Floats

    def as_json(self) -> dict[str, Any]:
        estimates = {name: getattr(self, name) for name in ("ips", "snips", "rejection")}
        return {name: rate and rate._asdict() for name, rate in estimates.items()} | {
            name: getattr(self, name) for name in ("effective_sample_size", "rounds", "largest_weight")
        }


@dataclass(frozen=True, eq=False)
class Replay:
    """`policies` is keyed by each spec as given, and `logged` is what the log itself earned per decision."""

    policies: dict[str, PolicyValue]
    logged: Rate
    arms: tuple[str, ...]
    seed: int
    provenance: Provenance
    curve_rows: Sequence[int]
    logged_curve: Floats

    def __getitem__(self, spec: str) -> PolicyValue:
        return self.policies[spec]

    def as_json(self) -> dict[str, Any]:
        return {
            "policies": {spec: value.as_json() for spec, value in self.policies.items()},
            "logged": self.logged._asdict(),
            "arms": self.arms,
            "seed": self.seed,
            **self.provenance.as_json(),
        }

    def __repr__(self) -> str:
        values = ", ".join(f"{spec}: {value.snips.rate:.4g}" for spec, value in self.policies.items())
        return f"<Replay: logged {self.logged.rate:.4g}, {values}>"


def replay(
    sources: Sources,
    policies: str | Sequence[str] = "tracker",
    *,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Unpack[LogOptions],
) -> Replay:
    """Estimate what other policies would have earned on a log of decisions with their probabilities.

    Raises ValueError where the log cannot support an estimate. docs/statistics.md has the estimators.

    Args:
        sources: A path, a DataFrame, or a list of them.
        policies: Their specs.
        seed: Makes the estimates repeatable.
        progress: Is called with the finished share, from 0 to 1.
        options: How to read the log, such as `arm="banner"`. docs/log-files.md lists them.
    """
    specs = [policies] if isinstance(policies, str) else list(dict.fromkeys(policies))
    seed = checks.whole("seed", seed, low=0)
    for spec in specs:
        builder(spec)  # A misspelt policy should not wait for a large file.
    log = read_decisions(sources, progress=progress, **options)
    _check_randomised(log)
    pace = _pace(log.probability)
    count = len(log.arm)
    marks = np.unique(np.linspace(0, count, CURVE_POINTS + 1).astype(int))

    # Over this size, amounts have the mean and the variance of clicks.
    coins = Coins(
        np.vdot(log.reward, log.reward) / log.reward.sum()
        if log.provenance.amounts and log.reward.any()
        else 1.0
    )
    values, rewards = {}, log.reward / coins.size
    for spec in specs:
        horizon = max(round(log.offered * pace), len(log.arms), 2)
        tape = Tape(log, pace, seed)
        policy = make(spec, len(log.arms), horizon=horizon, seed=seed)
        if log.provenance.amounts:
            policy = for_amounts(spec, builder(spec))(arms=len(log.arms), horizon=horizon, seed=seed)
        if log.context and getattr(policy, "uses_attributes", False):
            play_with_attributes(tape, policy, log, progress)
        else:
            play(tape, policy, progress)
        _check_weights(spec, tape.weight, log)
        if learns(spec) and tape.rounds < max(FEWEST_ROUNDS, len(log.arms)):
            raise ValueError(
                f"the log cannot support an estimate for {spec}, which would learn from only {tape.rounds} "
                f"rows: some arms had a chance of just {pace:.2g}. Leave those out with --arms, or log more"
            )
        enough = _effective(tape.accepted) >= FEWEST_EFFECTIVE
        earned = tape.weight * rewards
        ips = earned.sum() / log.offered
        values[spec] = PolicyValue(
            ips=coins.in_money(
                rate_with(
                    ips,
                    (np.vdot(earned, earned) / log.offered - ips**2) / log.offered,
                    _effective(tape.weight),
                )
            ),
            snips=coins.in_money(_weighted_mean(tape.weight, rewards)),
            rejection=coins.in_money(_weighted_mean(tape.accepted, rewards)) if enough else None,
            effective_sample_size=_effective(tape.weight),
            rounds=tape.rounds,
            largest_weight=float(tape.weight.max()),
            curve=coins.size * _so_far(earned, marks) / np.maximum(_so_far(tape.weight, marks), 1e-300),
        )
    logged = coins.in_money(rate_with(rewards.mean(), 0, count))
    curve = _so_far(log.reward, marks) / marks[1:]
    return Replay(values, logged, log.arms, seed, log.provenance, marks[1:].tolist(), curve)


def learns(spec: str) -> bool:
    return spec.partition(":")[0].strip() != "uniform"


def _so_far(values: Floats, marks: np.ndarray) -> Floats:
    return np.add.reduceat(values, marks[:-1]).cumsum()


def _effective(weights: Floats) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (np.vdot(weights, weights) or 1))


def _weighted_mean(weights: Floats, rewards: Floats) -> Rate:
    mean = np.vdot(weights, rewards) / weights.sum()
    misses = weights * (rewards - mean)
    return rate_with(mean, np.vdot(misses, misses) / weights.sum() ** 2, _effective(weights))


def _pace(probabilities: Floats) -> float:
    """The smallest probability, but for a few. A row logged with chance p stands for 1/p such chances."""
    ordered = np.sort(probabilities)
    stands_for = (1 / ordered).cumsum()
    return float(ordered[np.searchsorted(stands_for, SLIM_SHARE * stands_for[-1])])


def _check_randomised(log: Decisions) -> None:
    certain = float((log.probability == 1).mean())
    if certain > 0.5 or len(log.arms) < 2:
        cause = f"{certain:.0%} of its probabilities are 1" if certain > 0.5 else "it shows one arm only"
        raise ValueError(
            f"the logging policy did not randomise ({cause}), so the log cannot say what other "
            "choices would have earned"
        )
    # An arm that is missing where even its lowest probability promises 20 showings had no chance there.
    count, arms = len(log.arm), len(log.arms)
    lowest = np.ones(arms)
    np.minimum.at(lowest, log.arm, log.probability)
    shown = np.array([np.bincount(part, minlength=arms) for part in np.array_split(log.arm, STRETCHES)])
    missing = (shown == 0) & (lowest * count / STRETCHES > 20)
    if missing.mean() > WEIGHT_TOLERANCE:
        arm = int(missing.sum(axis=0).argmax())
        raise ValueError(
            f"the log was not randomised over all its arms throughout: {log.arms[arm]!r} is never shown "
            f"in {missing[:, arm].mean():.0%} of it. Pick arms that always ran with --arms, or cut the log"
        )


def _check_weights(spec: str, weights: Floats, log: Decisions) -> None:
    if (effective := _effective(weights)) < FEWEST_EFFECTIVE:
        raise ValueError(
            f"the log cannot support an estimate for {spec}: its effective sample size is "
            f"{effective:.1f}, below {FEWEST_EFFECTIVE}. It is too short, or too rarely shows the arms that "
            "the policy chooses"
        )
    mean = weights.sum() / log.offered
    error = np.sqrt(max(np.vdot(weights, weights) / log.offered - mean**2, 0) / log.offered)
    if abs(mean - 1) > max(WEIGHT_TOLERANCE, 4 * error):
        raise ValueError(
            f"the log cannot support an estimate for {spec}: the inverse-propensity weights average "
            f"{mean:.2f}, where a randomised log gives 1. Either the probabilities are not those with which "
            "the arms were chosen, or some arm had no chance for long (leave it out with --arms)"
        )
