"""A plan in words."""

from adswitch.planning.plan import Need, Plan, Tracking

HEADER = ("Method", "Visitors", "Days", "If unlucky", "Error rate holds")
CONDITIONS = {
    "experiment": "at any rates",
    "track-and-stop": "at any rates",
    "track-and-stop:threshold=practical": "without proof",
    "naive": "at this gap or more",
    "median-elimination": "at this gap or more",
    "explore-then-exploit": "only at these rates",
}


def setting(plan: Plan) -> str:
    return (
        f"{plan.arms:,} arms, one at {_percent(plan.base_rate + plan.difference)} against "
        f"{_percent(plan.base_rate)}; {plan.daily_traffic:,.10g} visitors a day; "
        f"wrong at most {_percent(plan.delta)} of the time.\n"
        "Visitors and days are averages; at most one search in ten outlasts the days if unlucky."
    )


def rows(plan: Plan) -> list[list[str]]:
    return [
        [name, f"{need.visitors:,}", _days(need.days), _days(need.unlucky.days), CONDITIONS[name]]
        for name, need in ({"experiment": plan.experiment} | plan.methods).items()
    ]


def advice(plan: Plan) -> list[str]:
    usual = (
        f"An experiment with default settings confirms the better arm after about {_need(plan.experiment)}, "
        "and sends it most of the traffic well before that."
    )
    if not plan.tracking:
        return [usual]
    paragraphs = [_search(plan)]
    if plan.methods["track-and-stop"].days > plan.days:
        paragraphs.append(_ways_out(plan))
    return [*paragraphs, _tracking(plan, plan.tracking), usual]


def _search(plan: Plan) -> str:
    method, wait = plan.methods["track-and-stop"], _time(plan.days)
    cost = f"track-and-stop needs about {_need(method)}"
    if method.days <= plan.days:
        chance = "can" if method.unlucky.days <= plan.days else "can probably"
        return f"You {chance} find the best arm in {wait}: {cost}."
    if plan.lower_bound.days <= plan.days:
        return f"You cannot expect a proven winner in {wait}: {cost}."
    return (
        f"You cannot get a proven winner in {wait}: {cost}, and no method that is this reliable at any "
        f"click rates can average under {_need(plan.lower_bound)}."
    )


def _ways_out(plan: Plan) -> str:
    traffic = plan.methods["track-and-stop"].visitors / plan.days
    ways = [f"That deadline takes about {traffic:,.0f} visitors a day."]
    if plan.findable_difference is not None:
        reach = _percent(plan.base_rate + plan.findable_difference, digits=3)
        ways.append(f"With your traffic, an arm would have to reach about {reach} to be found in time.")
    if (practical := plan.methods["track-and-stop:threshold=practical"]).days <= plan.days:
        ways.append(f"The practical threshold, which has no proof, needs about {_time(practical.days)}.")
    if (split := plan.methods["explore-then-exploit"]).days <= plan.days:
        ways.append(
            f"An even split for {_time(split.days)} picks the better arm if the rates are as you say, "
            "but it names a winner even when there is none."
        )
    return " ".join(ways)


def _tracking(plan: Plan, tracking: Tracking) -> str:
    can = "can" if tracking.learn.days + tracking.notice.days <= plan.days else "cannot"
    tip = " The default policy, tracker, is built for less traffic: try it with adswitch simulate."
    return (
        f"You {can} follow changes of this size with {tracking.spec} in {_time(plan.days)}: it needs about "
        f"{_need(tracking.learn)} to find its leader, and then about {_need(tracking.notice)} to notice "
        f"that another arm has taken its place.{tip if can == 'cannot' else ''}"
    )


def _percent(rate: float, digits: int = 6) -> str:
    return f"{100 * rate:.{digits}g}%"


def _days(days: float) -> str:
    return f"{days:,.0f}" if days >= 10 else f"{days:.1f}" if days >= 0.1 else "< 0.1"


def _time(days: float) -> str:
    amount, unit = days, "day"
    if days > 1000:
        amount, unit = days / 365.25, "year"
    elif days < 1:
        amount, unit = (days * 24, "hour") if days * 24 >= 1 else (max(days * 1440, 1), "minute")
    figure = _days(amount).removesuffix(".0")
    return f"{figure} {unit}" + "s" * (figure != "1")


def _need(need: Need) -> str:
    return f"{_time(need.days)} ({need.visitors:,} visitors)"
