"""A replay in words and rows, for the terminal and the page."""

from adswitch.analysis.replay import Replay, learns
from adswitch.reports.analysis_text import interval, spelling
from adswitch.stats.rates import Rate

HEADER = ("policy", "self-normalised", "inverse propensity", "rejection replay", "effective sample", "rounds")


def ranked(result: Replay) -> list[str]:
    return sorted(result.policies, key=lambda spec: -(result[spec].snips.rate or 0))


def answer(result: Replay) -> list[str]:
    sentences, spelt = [], spelling(result.provenance)
    for spec in ranked(result):
        value, logged = result[spec].snips, result.logged
        verdict = "cannot be told apart from"
        if value.low > logged.high or value.high < logged.low:
            verdict = "is more than" if value.low > logged.high else "is less than"
        sentences.append(
            f"{spec} would have earned about {spelt(value.rate)} per decision ({interval(value, spelt)}), "
            f"which {verdict} the log's own {spelt(logged.rate)}."
        )
    return sentences


def caveats(result: Replay) -> list[str]:
    sentences = ["Intervals are 95%."]
    if rounds := [value.rounds for spec, value in result.policies.items() if learns(spec)]:
        sentences.append(
            f"A policy learns only from the rows that rejection replay accepts, here up to {max(rounds):,} "
            f"of {result.provenance.rows:,}. Live, it would learn from all, so it tends to be underrated."
        )
    return sentences


def rows(result: Replay) -> list[list[str]]:
    spelt = spelling(result.provenance)

    def cell(rate: Rate | None) -> str:
        return "too few rounds" if rate is None else f"{spelt(rate.rate)} ({interval(rate, spelt)})"

    values = ((spec, result[spec]) for spec in ranked(result))
    return [
        [spec, *map(cell, (v.snips, v.ips, v.rejection)), f"{v.effective_sample_size:,.0f}", f"{v.rounds:,}"]
        for spec, v in values
    ]
