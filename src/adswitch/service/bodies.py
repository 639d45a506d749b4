"""What callers may send, and the limits on it. docs/http.md states the same limits."""

import json
import re
from collections import Counter
from typing import Annotated, Any, NotRequired, TypedDict

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, with_config

from adswitch.experiment.settings import LONGEST_SECONDS, MOST_ARMS
from adswitch.policies.attributes.codebook import LONGEST_NAME, MOST_ATTRIBUTES
from adswitch.stats import amounts

MAX_BODY_BYTES = 1 << 20
MAX_PAYLOAD_BYTES = 8 << 10
MAX_PAYLOAD_DEPTH = 32
MAX_BATCH = 1000
MAX_EXPERIMENTS = 1000
EXPERIMENT_NAME = re.compile(r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")

# A misspelt field or a number in quotes is refused, so that nothing is dropped in silence.
exact = with_config(ConfigDict(strict=True, extra="forbid", allow_inf_nan=False))


def _depth(value: JsonValue) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _small_json(payload: JsonValue) -> JsonValue:
    if _depth(payload) > MAX_PAYLOAD_DEPTH:
        raise ValueError(f"a payload may nest at most {MAX_PAYLOAD_DEPTH} levels deep")
    if len(json.dumps(payload, allow_nan=False, ensure_ascii=False).encode()) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"a payload may hold at most {MAX_PAYLOAD_BYTES} bytes of JSON")
    return payload


def _as_browsers_send(origin: str) -> str:
    origin = re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin.lower().removesuffix("/"))
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]+", origin):
        raise ValueError("an origin is a scheme and a host, such as https://example.com, or * for any")
    return origin


ArmName = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
AttributeName = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
Among = Annotated[list[ArmName], Field(min_length=1, max_length=MOST_ARMS)]
CallerId = Annotated[str, Field(min_length=1, max_length=512)] | int
Seconds = Annotated[float, Field(ge=0, le=LONGEST_SECONDS)]


@exact
class ArmEdit(TypedDict, total=False):
    payload: Annotated[JsonValue, AfterValidator(_small_json)]
    paused: bool


@exact
class NamedArmEdit(ArmEdit):
    name: ArmName


def _distinct(arms: list[NamedArmEdit]) -> list[NamedArmEdit]:
    name, count = Counter(arm["name"] for arm in arms).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the arm {name!r} is listed {count} times")
    return arms


ArmEntry = Annotated[
    NamedArmEdit,
    BeforeValidator(
        lambda entry: entry if isinstance(entry, dict) else {"name": entry},
        json_schema_input_type=ArmName | NamedArmEdit,
    ),
]


@exact
class ExperimentEdit(TypedDict, total=False):
    """Fields that are left out keep their values, or start at their defaults. A new one needs `arms`."""

    arms: Annotated[list[ArmEntry], Field(min_length=1, max_length=MOST_ARMS), AfterValidator(_distinct)]
    policy: Annotated[str, Field(max_length=200)]
    horizon: Annotated[int, Field(ge=1, le=10**15)] | None
    reward_window_seconds: Annotated[Seconds, Field(gt=0)]
    sticky_seconds: Seconds
    retention_seconds: Seconds
    holdout: Annotated[float, Field(ge=0, le=1)]
    confirm: bool
    rewards: amounts.Rewards
    page_amounts: bool
    control: ArmName | None
    winner: ArmName | None
    webhook: Annotated[str, Field(max_length=2000)] | None
    attributes: Annotated[list[AttributeName], Field(max_length=MOST_ATTRIBUTES)] | None
    origins: Annotated[
        list[Annotated[str, Field(max_length=300), AfterValidator(_as_browsers_send)]], Field(max_length=100)
    ]


@exact
class DecisionRequest(TypedDict, total=False):
    visitor: CallerId | None
    request_id: CallerId | None
    among: Among | None
    preview: bool | None
    offer: bool | None
    context: dict[str, Any] | None


@exact
class DecisionRequests(TypedDict):
    requests: Annotated[list[DecisionRequest], Field(max_length=MAX_BATCH, fail_fast=True)]


@exact
class Nothing(TypedDict):
    pass


@exact
class RewardValue(TypedDict):
    """`value` is from 0 to 1, or else an amount. A refund is negative, and needs an `event_id`."""

    value: Annotated[float, Field(ge=-amounts.LARGEST_AMOUNT, le=amounts.LARGEST_AMOUNT)]
    event_id: NotRequired[CallerId | None]


@exact
class VisitorReward(RewardValue):
    visitor: CallerId


@exact
class Reward(RewardValue, total=False):
    """Has either a decision's `id`, or an `experiment` and a `visitor`."""

    id: str
    experiment: Annotated[str, Field(pattern=EXPERIMENT_NAME.pattern)]
    visitor: CallerId


def _has_one_target(reward: Reward) -> Reward:
    if ("experiment" in reward) != ("visitor" in reward) or ("id" in reward) == ("visitor" in reward):
        raise ValueError("a reward needs either an id, or an experiment and a visitor")
    return reward


@exact
class Rewards(TypedDict):
    rewards: Annotated[
        list[Annotated[Reward, AfterValidator(_has_one_target)]], Field(max_length=MAX_BATCH, fail_fast=True)
    ]
