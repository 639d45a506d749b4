"""An analysis in words and rows, for the terminal, the page and CSV."""

import datetime
from collections.abc import Callable

from adswitch.analysis import users
from adswitch.analysis.analyze import Analysis, Segment
from adswitch.analysis.evidence import FEWEST_PERIODS, as_coins
from adswitch.assessment.segments import condition
from adswitch.cells import as_csv
from adswitch.logs.log import Log, Provenance, whole
from adswitch.stats.rates import Rate

HEADER = ("arm", "trials", "reward", "rate", "rate now", "95% interval", "chance best", "next split")
MOST_NAMED = 5


def percent(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:#.3g}".rstrip(".") + "%" if value else "0%"


def money(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if value >= 100 or not value else f"{value:#.3g}".rstrip(".")


def spelling(provenance: Provenance) -> Callable[[float | None], str]:
    """How to write a reward per trial."""
    return money if provenance.amounts else percent


def chance(value: float) -> str:
    return "over 99%" if value > 0.99 else "under 1%" if value < 0.01 else f"{value:.0%}"


def interval(rate: Rate, spelt: Callable[[float], str]) -> str:
    return f"{spelt(rate.low)} to {spelt(rate.high)}"


def when(log: Log, period: int, short: bool = False) -> str:
    """A period's start as people write it; `short` leaves out the year and the zone."""
    label = log.labels[period]
    if log.kind == "timeless":
        return "the start"
    if log.kind == "numbered":
        return label if short else f"{log.provenance.columns['time']} {label}"
    start: datetime.datetime = log.starts[period].item()
    day = f"{start.day} {start:%b}" if short else f"{start.day} {start:%B}"
    year = f" {start.year}" if log.kind == "dated" and not short else ""
    clock = f" {start:%H:%M:%S}" if "second" in log.period else f" {start:%H:%M}" if "T" in label else ""
    return day + year + clock + (" UTC" if label.endswith("Z") and not short else "")


def periods(log: Log, count: int) -> str:
    unit = "period" if log.period[0].isdigit() else log.period
    return f"{count:,} {unit}{'s' * (count != 1)}"


def setting(analysis: Analysis) -> str:
    log = analysis.log
    if log.kind == "timeless":
        return f"{int(log.trials.sum()):,} trials"
    return (
        f"{int(log.trials.sum()):,} trials over {periods(log, len(log.labels))}, "
        f"from {when(log, 0)} to {when(log, -1)}"
    )


def ranked(analysis: Analysis) -> list[str]:
    """The leader, then the others by the least that their rate is likely to be now."""
    arms = analysis.arms
    return sorted(
        arms,
        key=lambda name: (name != analysis.leader, arms[name].status != "running", -arms[name].estimate.low),
    )


def answer(analysis: Analysis) -> list[str]:
    """What is best, then what changed."""
    log = analysis.log
    sentences = [_best_now(analysis), *filter(None, [analysis.traffic_mismatch])]
    if analysis.best is None and analysis.beaten:
        names = ", ".join(f"“{name}”" for name in analysis.beaten[:MOST_NAMED])
        sentences.insert(
            1, f"It is confirmed ahead of {names}{' and more' * (len(analysis.beaten) > MOST_NAMED)}."
        )
    if analysis.segments:
        overall = [sentences[0][0].lower() + sentences[0][1:], *sentences[1:]]
        sentences = [
            "The best arm depends on the visitor.",
            *map(_in_segment, analysis.segments),
            "Over all visitors, " + overall[0],
            *overall[1:],
        ]
    elif log.visits:
        sentences.append("No attribute has been shown to change which arm is best.")
    if log.kind == "timeless":
        return [*sentences, "The log has no times, so this is for the whole test, and cannot see changes."]
    for change in analysis.verdict.changes[-MOST_NAMED:]:
        date = f"around {when(log, change.period)}"
        if change.earliest < change.latest:
            date += f" (between {when(log, change.earliest, True)} and {when(log, change.latest, True)})"
        sentences.append(f"“{log.arms[change.best]}” overtook “{log.arms[change.previous]}” {date}.")
    if (earlier := len(analysis.changes) - MOST_NAMED) > 0:
        sentences.append(
            f"Before that, the best arm changed {'once' if earlier == 1 else f'{earlier} times'}."
        )
    if analysis.best is None and analysis.verdict.last_best:
        arm, period = analysis.verdict.last_best
        sentences.append(
            f"“{log.arms[arm]}” was clearly best until about {when(log, period)}, but not since."
        )
    return sentences + ["No change of the best arm has been shown."] * (
        not analysis.changes and not analysis.segments
    )


def _in_segment(segment: Segment) -> str:
    found, opening = segment.analysis, f"Where {condition(segment.where)} ({segment.share:.0%} of trials),"
    if found.best is None:
        return (
            f"{opening} no arm leads."
            if found.leader is None
            else f"{opening} “{found.leader}” leads, unconfirmed."
        )
    since = "".join(
        f", since about {when(found.log, change.period)}" for change in found.verdict.changes[-1:]
    )
    return f"{opening} “{found.best}” is best{since}."


def _best_now(analysis: Analysis) -> str:
    arms, recent = analysis.arms, f" since {when(analysis.log, analysis.recent_from, short=True)}"
    recent *= analysis.log.kind != "timeless"
    active = [name for name in ranked(analysis) if arms[name].recent.rate is not None]
    if len(active) < 2:
        lacking = "Cannot tell yet which arm is best: fewer than two have had traffic lately."
        return lacking if analysis.best is None else f"“{analysis.best}” is the best arm now."
    first, second = active[:2]
    spelt = spelling(analysis.log.provenance)
    recent = " a trial" * analysis.log.provenance.amounts + recent
    rates = f"{spelt(arms[first].recent.rate)}{recent}, against {spelt(arms[second].recent.rate)}"
    ahead = (arms[first].recent.rate or 0) > (arms[second].recent.rate or 0)
    if analysis.best is not None:
        return f"“{analysis.best}” is the best arm now" + (
            f": it has earned {rates} for “{second}”." if first == analysis.best and ahead else "."
        )
    if not ((analysis.log.trials > 0).sum(axis=1) > 1).any():
        return "Cannot tell yet which arm is best: no two ran in the same period. A longer --period may help."
    if analysis.leader is None:
        return "Cannot tell yet which arm is best: none has earned a reward."
    leader, rival = (arms[name] for name in (first, second))
    figures = f": about {spelt(leader.estimate.rate)}, against {spelt(rival.estimate.rate)} for “{second}”"
    return (
        f"Cannot tell yet which arm is best. “{first}” leads"
        + figures * ((leader.estimate.rate or 0) > (rival.estimate.rate or 0))
        + f". Its chance of being best is {chance(leader.chance_best)}, but the lead is not confirmed."
    )


def caveats(analysis: Analysis) -> list[str]:
    sentences = []
    for status, cause in (("idle", "No traffic lately"), ("thin", "Too little traffic lately")):
        if names := [f"“{name}”" for name, arm in analysis.arms.items() if arm.status == status]:
            more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
            sentences.append(f"{cause}, so not judged: {', '.join(names[:MOST_NAMED])}{more}.")
    if (worth := users.worth(analysis.log).min()) < 0.8:
        sentences.append(
            f"Trials come in groups that behave alike, such as a user's, so each counts as {worth:.2g}."
        )
    if analysis.log.provenance.amounts:
        if (
            cut := (analysis.log.rewards - as_coins(analysis.log)[0]).sum()
        ) > 0.02 * analysis.log.rewards.sum():
            sentences.append(
                f"Freak orders count only in part: the estimates leave out {money(cut)} of the totals."
            )
        if "trials" in analysis.log.provenance.columns and len(analysis.log.labels) < FEWEST_PERIODS:
            sentences.append(
                "So few totals hide how much orders vary. A row per user, or per day, tells far more."
            )
    if rows := sum(group.rows for group in analysis.log.set_aside):
        sentences.append(f"Rows set aside and not counted: {rows:,}.")
    sentences.append(
        f"These claims hold at an error rate of {100 * analysis.error_rate:g}%, however often you look."
    )
    if not analysis.log.randomised:
        sentences.append(
            "Nothing in the log shows that it was randomised. If it was not, it shows association only: "
            "an arm may lead because of where, when or to whom it was shown."
        )
    return sentences


def rows(analysis: Analysis) -> list[list[str]]:
    table, spelt = [], spelling(analysis.log.provenance)
    for name in ranked(analysis):
        arm = analysis.arms[name]
        rate = arm.reward / arm.trials if arm.trials else None
        known = arm.estimate.rate is not None and arm.status != "idle"
        now = [spelt(arm.estimate.rate), interval(arm.estimate, spelt)] if known else ["–", "unknown"]
        totals = [f"{arm.trials:,}", f"{whole(round(arm.reward, 2)):,}", spelt(rate)]
        table.append([name, *totals, *now, chance(arm.chance_best), f"{arm.weight:.1%}"])
    return table


def split_csv(analysis: Analysis) -> str:
    """With attributes, each row also names its segment. The empty one is for any other visitor."""
    if not analysis.log.visits:
        return as_csv([("arm", "weight"), *analysis.weights.items()])
    splits = [*((condition(each.where), each.analysis) for each in analysis.segments), ("", analysis)]
    return as_csv(
        [
            ("arm", "weight", "segment"),
            *((*row, name) for name, found in splits for row in found.weights.items()),
        ]
    )


def rates_csv(analysis: Analysis) -> str:
    table = {name: column.tolist() for name, column in analysis.table().items()}
    table["reward"] = list(map(whole, table["reward"]))
    return as_csv([list(table), *zip(*table.values(), strict=True)])
