"""Policies by name, and the specs that name them."""

import contextlib
import inspect
import pkgutil
from collections.abc import Callable
from functools import partial
from typing import Any

from adswitch import checks
from adswitch.arms import Arms
from adswitch.policies.policy import Policy, restore

DEFAULT_POLICY = "tracker"

# A policy's module is imported at its first use.
_POLICIES: dict[str, str | Callable[..., Any]] = {
    "tracker": "tracker:Tracker",
    "adswitch": "switching.adswitch:AdSwitch",
    "ucb": "stationary.ucb:UCB",
    "successive-elimination": "stationary.successive_elimination:SuccessiveElimination",
    "explore-then-exploit": "stationary.explore_then_exploit:ExploreThenExploit",
    "follow-the-leader": "stationary.follow_the_leader:FollowTheLeader",
    "thompson": "stationary.thompson:Thompson",
    "uniform": "stationary.uniform:Uniform",
    "adswitch-k": "switching.adswitch_k:AdSwitchK",
    "naive": "identification.naive:Naive",
    "median-elimination": "identification.median_elimination:MedianElimination",
    "track-and-stop": "identification.track_and_stop:TrackAndStop",
    "klucb": "stationary.klucb:KLUCB",
    "glr-klucb": "switching.glr_klucb:GLRKLUCB",
    "m-klucb": "switching.m_klucb:MKLUCB",
    "cusum-klucb": "switching.cusum_klucb:CUSUMKLUCB",
    "sliding-window-klucb": "switching.sliding_window_klucb:SlidingWindowKLUCB",
    "discounted-klucb": "switching.discounted_klucb:DiscountedKLUCB",
    "discounted-thompson": "switching.discounted_thompson:DiscountedThompson",
    "exp3s": "switching.exp3s:Exp3S",
    "oracle-restart-klucb": "switching.oracle_restart_klucb:OracleRestartKLUCB",
}
_COMMON = ("arms", "horizon", "seed")


def policy_names() -> list[str]:
    return list(_POLICIES)


def register(name: str, policy: Callable[..., Any]) -> None:
    """Let specs name a class of your own.

    Args:
        name: What specs will call it.
        policy: A class that takes `arms`, `horizon` and `seed`.
    """
    if isinstance(_POLICIES.get(name), str):
        raise ValueError(f"{name!r} is the name of a built-in policy")
    _POLICIES[name] = policy


def policy_class(name: str) -> Callable[..., Any]:
    entry = _POLICIES[checks.one_of("policy", name, _POLICIES)]
    return pkgutil.resolve_name(f"adswitch.policies.{entry}") if isinstance(entry, str) else entry


def parse_spec(spec: str) -> tuple[str, dict[str, object]]:
    """Split a spec into the policy's name and its parameters.

    >>> parse_spec("adswitch:c1=8,c2=4.5")
    ('adswitch', {'c1': 8, 'c2': 4.5})
    """
    if not isinstance(spec, str):
        raise ValueError(f"a policy spec must be text such as 'ucb:variance=1', not {spec!r}")
    name, _, settings = spec.partition(":")
    parameters: dict[str, object] = {}
    for setting in filter(str.strip, settings.split(",")):
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ValueError(
                f"in the policy spec {spec!r}, {setting!r} must have the form name=value"
                + ". Name a class as module.Class" * setting.strip().istitle()
            )
        if key in parameters:
            raise ValueError(f"the policy spec {spec!r} gives {key} twice")
        parameters[key] = _number_or_text(text)
    return name.strip(), parameters


def _number_or_text(text: str) -> object:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return text


def builder(
    spec: str, class_named: Callable[[str], Callable[..., Any]] = policy_class, /, **keywords: object
) -> partial[Any]:
    """The class that `spec` names, with its parameters filled in."""
    name, parameters = parse_spec(spec)
    kind = class_named(name)
    if twice := parameters.keys() & keywords.keys():
        raise ValueError(f"{twice.pop()} is given both in the spec {spec!r} and as a keyword")
    known = [key for key in inspect.signature(kind).parameters if key not in _COMMON]
    for key in parameters | keywords:
        checks.one_of(f"{name} parameter", key, known)
    return partial(kind, **parameters, **keywords)


def for_amounts(label: str, build: Callable[..., Any]) -> Callable[..., Any]:
    """`build`, set to take amounts. A class that is not one of ours is trusted to."""
    kind = getattr(build, "func", build)
    if not (isinstance(kind, type) and issubclass(kind, Policy)):
        return build
    if "rewards" not in inspect.signature(kind).parameters:
        raise ValueError(f"{label} takes rewards from 0 to 1 only, and these are amounts: use tracker")
    return partial(build, rewards="amount")


def make(
    spec: str = DEFAULT_POLICY,
    arms: Arms = 2,
    *,
    horizon: int | None = None,
    seed: int | None = None,
    **parameters: object,
) -> Any:
    """Build a policy by its name. For static types, call its class instead.

    Args:
        spec: A name, perhaps with parameters, as in "adswitch:c1=8".
        arms: Their names, or a count.
        horizon: The number of rounds that you expect, if the policy needs it.
        seed: Makes the choices repeatable.
        parameters: The policy's own, which its class lists.

    >>> make("adswitch:c1=8", arms=["red", "blue"], horizon=10_000, c2=4)
    AdSwitch(arms=['red', 'blue'], horizon=10000, c1=8, c2=4)
    """
    build = builder(spec, **parameters)
    if getattr(build.func, "simulation_only", False):
        raise ValueError(f"{spec} is for simulation only: it needs knowledge that live traffic does not give")
    return build(arms=arms, horizon=horizon, seed=seed)


def from_bytes(saved: bytes) -> Any:
    """The policy that `Policy.to_bytes` described."""
    return restore(saved, policy_class)
