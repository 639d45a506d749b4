"""A simulated experiment in words and rows."""

from collections.abc import Iterator, Sequence

from adswitch.assessment.segments import condition
from adswitch.simulation.experiments import Poll
from adswitch.simulation.scenario import Scenario

HEADER = ("visitors", "truly best", "leader", "its traffic", "confirmed as best")


def rows(scenario: Scenario, polls: Sequence[Poll]) -> Iterator[list[str]]:
    for poll in polls:
        means, results = scenario.means_at(poll.visitors - 1), poll.results
        truth = " = ".join(
            str(arm) for arm, mean in zip(scenario.arms, means, strict=True) if mean == max(means)
        )
        leader, best = results["leader"], results["best"]
        leading = ["–", "–"] if leader is None else [str(leader), f"{results['arms'][leader]['weight']:.0%}"]
        yield [f"{poll.visitors:,}", truth, *leading, "not yet" if best is None else str(best)]


def summary(scenario: Scenario, last: Poll) -> Iterator[str]:
    for change in last.results["changes"]:
        yield f"It noticed that “{change['best']}” took over from “{change['previous']}”."
    for segment in last.results["segments"]:
        yield f"Where {condition(segment['where'])}, “{segment['leader']}” leads."
    possible = last.earned + last.regret
    even, unit = possible - last.even_regret, "clicks" if scenario.rewards == "bernoulli" else "in rewards"
    yield (
        f"It earned {last.earned:,.0f} {unit}. An even split would have earned {even:,.0f}, "
        f"and always showing the best arm {possible:,.0f}."
    )
