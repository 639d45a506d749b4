"""Bandits whose best arm changes: simulate them, analyse click logs, serve live traffic."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adswitch.policies.policy import Change as Change
    from adswitch.policies.policy import Policy as Policy
    from adswitch.policies.registry import from_bytes as from_bytes
    from adswitch.policies.registry import load as load
    from adswitch.policies.registry import make as make
    from adswitch.policies.registry import policy_names as policy_names
    from adswitch.policies.registry import register as register
    from adswitch.reports.simulation import write_report as write_report
    from adswitch.simulation.conformance import check_policy as check_policy
    from adswitch.simulation.files import load_scenario as load_scenario
    from adswitch.simulation.runner import simulate as simulate
    from adswitch.simulation.scenario import Scenario as Scenario
    from adswitch.simulation.sweeps import sweep as sweep

# Names are imported at first use: Numba takes longer to load than `adswitch --help` may.
_HOMES = {
    "Change": "policies.policy",
    "Policy": "policies.policy",
    "from_bytes": "policies.registry",
    "load": "policies.registry",
    "make": "policies.registry",
    "policy_names": "policies.registry",
    "register": "policies.registry",
    "check_policy": "simulation.conformance",
    "load_scenario": "simulation.files",
    "sweep": "simulation.sweeps",
    "write_report": "reports.simulation",
    "simulate": "simulation.runner",
    "Scenario": "simulation.scenario",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'adswitch' has no attribute {name!r}")
    return getattr(importlib.import_module(f"adswitch.{_HOMES[name]}"), name)
