"""Tracker's constants. docs/tracker.md gives the reason for each."""

import numpy as np

# The kinds of change, which index the four arrays below.
FRESH, NEAR_TOP, STEP, NUDGE = range(4)
MOVE_SIZES = np.array([1.4, 0.45, 0.5, 0.12])  # standard deviations of the log-odds
PRIOR_CHANGES = np.array([0.45, 0.07, 0.015, 0.08])
TRUST_IN_CHANGES = np.array([0.45, 0.45, 0.8, 0.5])
CONTAGION = np.array([0.0, 0.08, 0.07, 0.15])
WARM_UP = 120.0

PRIOR_TRIALS = 1.0
PRIOR_CLICKS = 1.4
PRIOR_FROM_TRAFFIC = 0.7

SHARED_PRIOR = 0.1
SHARED_SWITCHING = 0.13
RELATIVE_RESTLESSNESS = 0.05
TRAFFIC_MEMORY = 500.0

EXPLORATION = 0.25
LEADER_DOUBT = 0.25
PACE_INFORMATION = 3.0
GAP_INFORMATION = 3.0
AGE_RENEWAL = 0.25
LEADER_RENEWAL = 0.6
RIVAL_RENEWAL = 2.0
LAG_CAUTION = 8.0
LAG_FLOOR = 2.5

REVIEW_INFORMATION = 0.2
REVIEW_SPACING = 0.3
REVIEW_SURPRISE = 8.0
LONGEST_REVIEW_SPACING = 2000.0
