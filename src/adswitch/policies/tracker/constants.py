"""Tracker's constants. docs/tracker.md gives the reason for each."""

import numpy as np

# Kinds of change, in this order: a fresh draw, a step, a nudge.
STEP_SIZES = np.array([0.0, 0.35, 0.09])  # standard deviations of the log-odds
PRIOR_CHANGES = np.array([0.05, 0.05, 0.05])
TRUST_IN_CHANGES = np.array([0.7, 0.7, 0.7])
CONTAGION = np.array([0.1, 0.1, 0.1])
WARM_UP = 50.0

PRIOR_TRIALS = 0.5
PRIOR_CLICKS = 0.4
PRIOR_FROM_TRAFFIC = 1 / 3

SHARED_PRIOR = 0.23
SHARED_SWITCHING = 0.1
TRAFFIC_MEMORY = 200.0

EXPLORATION = 0.3
FRESHNESS = 2.0
LEADER_DOUBT = 0.3
LAG_CAUTION = 1.0

REVIEW_INFORMATION = 0.3
REVIEW_SPACING = 0.3
REVIEW_SURPRISE = 8.0
LONGEST_REVIEW_SPACING = 2000.0
