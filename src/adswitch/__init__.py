"""Bandits whose best arm changes: simulate them, analyse click logs, serve live traffic."""

# Numba takes longer to load than `--help` may.
lazy from adswitch import bounds
lazy from adswitch.analysis.analyze import analyze
lazy from adswitch.analysis.replay import replay
lazy from adswitch.analysis.scenarios import scenario_from_log
lazy from adswitch.experiment.experiment import Decision, Experiment
lazy from adswitch.logs.reader import read_log
lazy from adswitch.planning.plan import Plan, plan
lazy from adswitch.policies.identification.median_elimination import MedianElimination
lazy from adswitch.policies.identification.naive import Naive
lazy from adswitch.policies.identification.track_and_stop import TrackAndStop
lazy from adswitch.policies.policy import Change, Policy
lazy from adswitch.policies.registry import make, policy_names, register
lazy from adswitch.policies.state import PolicyState
lazy from adswitch.policies.stationary.explore_then_exploit import ExploreThenExploit
lazy from adswitch.policies.stationary.follow_the_leader import FollowTheLeader
lazy from adswitch.policies.stationary.klucb import KLUCB
lazy from adswitch.policies.stationary.successive_elimination import SuccessiveElimination
lazy from adswitch.policies.stationary.thompson import Thompson
lazy from adswitch.policies.stationary.ucb import UCB
lazy from adswitch.policies.stationary.uniform import Uniform
lazy from adswitch.policies.switching.adswitch import AdSwitch
lazy from adswitch.policies.switching.adswitch_k import AdSwitchK
lazy from adswitch.policies.switching.cusum_klucb import CUSUMKLUCB
lazy from adswitch.policies.switching.discounted_klucb import DiscountedKLUCB
lazy from adswitch.policies.switching.discounted_thompson import DiscountedThompson
lazy from adswitch.policies.switching.exp3s import Exp3S
lazy from adswitch.policies.switching.glr_klucb import GLRKLUCB
lazy from adswitch.policies.switching.m_klucb import MKLUCB
lazy from adswitch.policies.switching.oracle_restart_klucb import OracleRestartKLUCB
lazy from adswitch.policies.switching.sliding_window_klucb import SlidingWindowKLUCB
lazy from adswitch.policies.tracker import Tracker
lazy from adswitch.reports.write import write_report
lazy from adswitch.saved import from_bytes, load
lazy from adswitch.simulation.conformance import check_policy
lazy from adswitch.simulation.experiments import simulate_experiment
lazy from adswitch.simulation.files import load_scenario
lazy from adswitch.simulation.identification import Found, identify
lazy from adswitch.simulation.results import PolicyResult, Results
lazy from adswitch.simulation.runner import simulate
lazy from adswitch.simulation.scenario import Scenario
lazy from adswitch.simulation.sweeps import sweep

__all__ = [
    "CUSUMKLUCB",
    "GLRKLUCB",
    "KLUCB",
    "MKLUCB",
    "UCB",
    "AdSwitch",
    "AdSwitchK",
    "Change",
    "Decision",
    "DiscountedKLUCB",
    "DiscountedThompson",
    "Exp3S",
    "Experiment",
    "ExploreThenExploit",
    "FollowTheLeader",
    "Found",
    "MedianElimination",
    "Naive",
    "OracleRestartKLUCB",
    "Plan",
    "Policy",
    "PolicyResult",
    "PolicyState",
    "Results",
    "Scenario",
    "SlidingWindowKLUCB",
    "SuccessiveElimination",
    "Thompson",
    "TrackAndStop",
    "Tracker",
    "Uniform",
    "analyze",
    "bounds",
    "check_policy",
    "from_bytes",
    "identify",
    "load",
    "load_scenario",
    "make",
    "plan",
    "policy_names",
    "read_log",
    "register",
    "replay",
    "scenario_from_log",
    "simulate",
    "simulate_experiment",
    "sweep",
    "write_report",
]
