"""What callers get back."""

from typing import Literal, NotRequired, TypedDict

from pydantic import JsonValue

from adswitch.experiment.settings import ArmStatus
from adswitch.stats.amounts import Rewards

RewardStatus = Literal["accepted", "duplicate", "late", "unknown", "forbidden", "uncounted"]


class DecisionReply(TypedDict):
    """A preview has no id. Only an offer has `rewards`, and `sticky_seconds` for which it holds."""

    id: str | None
    arm: str
    probability: float
    payload: JsonValue
    sticky_seconds: NotRequired[float]
    rewards: NotRequired[Rewards]


class Decisions(TypedDict):
    decisions: list[DecisionReply]


class RewardReply(TypedDict):
    status: RewardStatus


class RewardReplies(TypedDict):
    statuses: list[RewardStatus]


class Estimate(TypedDict):
    """What the arm would earn now from the same visitors as the others, with its 95% interval."""

    rate: float | None
    low: float
    high: float


class ArmSummary(TypedDict):
    status: ArmStatus
    payload: JsonValue
    decisions: int
    reward: float
    rate: float | None
    weight: float
    chance_best: float
    estimate: Estimate
    late_rewards: int


class ConfirmedChange(TypedDict):
    time: str
    earliest: str
    latest: str
    previous: str
    best: str
    confirmed: bool


class Segment(TypedDict):
    """`where` gives each attribute a list of values, or a range from `low` to below `high`."""

    where: dict[str, JsonValue]
    share: float
    leader: str | None
    best: str | None
    changes: list[ConfirmedChange]


class Lift(TypedDict):
    """The policy's reward rate over the holdout's, less 1, with its 95% interval."""

    estimate: float
    low: float
    high: float
    policy_rate: float
    holdout_rate: float


class Summary(TypedDict):
    name: str
    arms: dict[str, ArmSummary]
    leader: str | None
    best: str | None
    changes: list[ConfirmedChange]
    segments: list[Segment]
    lift: Lift | None
    late_rewards: int
    open_decisions: int
    adjustable: bool
    policy: str
    horizon: int | None
    reward_window_seconds: float
    sticky_seconds: float
    retention_seconds: float
    holdout: float
    confirm: bool
    rewards: Rewards
    page_amounts: bool
    control: str | None
    winner: str | None
    webhook: str | None
    attributes: list[str]
    origins: list[str]


class History(TypedDict):
    """Settled decisions and their rewards, by arm, in consecutive periods."""

    period_seconds: float
    times: list[str]
    trials: dict[str, list[float]]
    reward: dict[str, list[float]]


class Event(TypedDict):
    """Only a confirmed answer has `best`, `previous` and `where`. `undelivered` is about the webhook."""

    id: str
    time: str
    kind: Literal["edit", "best", "change"]
    text: str
    undelivered: bool
    best: NotRequired[str]
    previous: NotRequired[str | None]
    where: NotRequired[dict[str, JsonValue] | None]


class Events(TypedDict):
    events: list[Event]


class Experiments(TypedDict):
    experiments: list[str]


class Key(TypedDict):
    key: str | None


class Done(TypedDict):
    status: Literal["ok"]


class Problem(TypedDict):
    detail: str
