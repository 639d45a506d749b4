"""Bet on each period's score that one of two arms is ahead. Wealth that passes a threshold shows a lead.

A bet λ multiplies its wealth by exp(λ score − ψ(λ)), where ψ is the score's cumulant function in Bennett's
form, which allows for the skew of small counts. The wealth is averaged over a range of bets and over the
period in which the lead began, and the sizes of noise are combined as in a Bayes factor. If the arm is not
ahead, the wealth has a mean of at most 1. So by Ville's inequality it ever reaches the threshold with a
chance of at most 1 / threshold. After a lead is shown, only later periods can show its reversal.
"""

import math

import numpy as np

from adswitch.compiled import FloatCube, Floats, FloatTable, Ints, IntTable, State, bind, kernel, outlined
from adswitch.stats.contrast import Contrast
from adswitch.stats.elementary import exp

AHEAD, BEHIND, HELD = range(3)  # the purses: on the first arm, on the second, and on the lead last shown
# The part of a purse that is staked at once. A lead that is there from the outset is likely; one that
# reverses right after it was shown is not.
STAKE_AT_ONCE, STAKE_ON_REVERSAL = 0.7, 0.05
STAKE_PERIODS = 48.0  # Half of the rest is staked within this many periods.
SERIES = tuple(1 / math.factorial(power + 2) for power in range(9, -1, -1))


@kernel
def stake(periods: int, at_once: float) -> float:
    """The stake on a lead that begins this many periods on. However many there are, they sum to under 1."""
    later = STAKE_PERIODS + periods
    return at_once if periods == 0 else (1 - at_once) * STAKE_PERIODS / (later * (later - 1))


@kernel
def bennett(tilt: float) -> float:
    """(e^tilt − 1 − tilt) / tilt², for a tilt within ±3. It is 1/2 for a score with no skew."""
    total = 0.0
    for coefficient in SERIES:
        total = total * tilt + coefficient
    return total


class Betting(State):
    """The bets on each pair of a `Contrast`. `run_bets` fills in the outcome."""

    score: FloatCube
    opening_score: FloatCube
    information: FloatCube
    skew: FloatCube
    posterior: Floats
    bets: FloatTable  # [noise, bet]
    shares: Floats  # of a stake, by bet
    threshold: float
    purses: FloatCube  # [purse, noise, bet]
    waited: Ints  # periods since AHEAD and BEHIND were opened
    at_once: Floats

    leads: IntTable  # [pair, period]: 1 or −1 for the arm that was last shown ahead, and 0 before any was
    # At the last period, by pair:
    peaks: Ints  # the period in which the evidence for that lead was at its highest
    falls: Floats  # by how much its logarithm has fallen since
    lacking: Floats  # the log evidence that the first arm still needs for a lead to be shown afresh
    gaps: Floats  # the first arm's likely lead in log odds, supposing that it has one

    def __init__(self, contrast: Contrast, threshold: float) -> None:
        self.score, self.opening_score = contrast.score, contrast.opening_score
        self.information, self.skew, self.posterior = contrast.information, contrast.skew, contrast.posterior
        self.bets, self.shares, self.threshold = contrast.bets, contrast.shares, threshold
        pairs, _, periods = contrast.score.shape
        self.purses = np.zeros((3, *contrast.bets.shape))
        self.waited, self.at_once = np.zeros(2, np.int64), np.zeros(2)
        self.leads, self.peaks = np.zeros((pairs, periods), np.int64), np.zeros(pairs, np.int64)
        self.falls, self.lacking, self.gaps = np.zeros((3, pairs))

    def run(self) -> None:
        for pair in range(len(self.peaks)):
            self._open(AHEAD, STAKE_AT_ONCE)
            self._open(BEHIND, STAKE_AT_ONCE)
            lead = 0
            for period in range(self.leads.shape[1]):
                if self.information[pair, 0, period] > 0:
                    lead = self._bet(pair, period, lead)
                self.leads[pair, period] = lead
            self.falls[pair] = -math.log(self._worth(HELD)) if lead else 0.0
            self.lacking[pair] = math.log(self.threshold / max(self._worth(AHEAD), 1e-3))
            self.gaps[pair] = self._mean_bet(HELD if lead == 1 else AHEAD)

    @outlined
    def _bet(self, pair: int, period: int, lead: int) -> int:
        for purse in (AHEAD, BEHIND):
            self._play(purse, pair, period, lead)
        if lead and self._worth(HELD) >= 1:
            self._hold(HELD, lead)
            self.peaks[pair] = period
        for purse in (AHEAD, BEHIND):
            if self._worth(purse) >= self.threshold:
                lead = 1 - 2 * purse
                self._hold(purse, lead)
                self._open(1 - purse, STAKE_ON_REVERSAL)
                self.peaks[pair] = period
        return lead

    @outlined
    def _play(self, purse: int, pair: int, period: int, lead: int) -> None:
        sign, staked = 1 - 2 * purse, stake(self.waited[purse], self.at_once[purse])
        self.waited[purse] += 1
        shares = self.shares
        for noise in range(len(self.posterior)):
            score = sign * (self.score if lead else self.opening_score)[pair, noise, period]
            information, skew = self.information[pair, noise, period], sign * self.skew[pair, noise, period]
            bets, wealth, held = self.bets[noise], self.purses[purse, noise], self.purses[HELD, noise]
            for at in range(len(bets)):
                gain = bets[at] * (score - information * bets[at] * bennett(bets[at] * skew))
                growth = exp(min(gain, 200.0))
                wealth[at] = min((wealth[at] + staked * shares[at]) * growth, 1e100)
                held[at] = min(max(held[at] * growth, 1e-100), 1e100) if sign == lead else held[at]

    @outlined
    def _hold(self, purse: int, lead: int) -> None:
        """The evidence in `purse` is the lead's new peak. Only later periods can show the lead afresh."""
        scale = 1 / self._worth(purse)
        for noise in range(len(self.posterior)):
            for at in range(len(self.shares)):
                self.purses[HELD, noise, at] = self.purses[purse, noise, at] * scale
        self._open(AHEAD if lead == 1 else BEHIND, STAKE_AT_ONCE)

    @outlined
    def _open(self, purse: int, at_once: float) -> None:
        self.waited[purse], self.at_once[purse] = 0, at_once
        for noise in range(len(self.posterior)):
            for at in range(len(self.shares)):
                self.purses[purse, noise, at] = 0.0

    @outlined
    def _worth(self, purse: int) -> float:
        """A Bayes factor with a shared unknown is the harmonic mean over that unknown's posterior."""
        inverse = 0.0
        for noise in range(len(self.posterior)):
            wealth = 1e-200
            for at in range(len(self.shares)):
                wealth += self.purses[purse, noise, at]
            inverse += self.posterior[noise] / wealth
        return 1 / inverse

    @outlined
    def _mean_bet(self, purse: int) -> float:
        mean = 0.0
        for noise in range(len(self.posterior)):
            total = weighted = 0.0
            for at in range(len(self.shares)):
                wealth = self.purses[purse, noise, at] + 1e-200 * self.shares[at]
                total, weighted = total + wealth, weighted + wealth * self.bets[noise, at]
            mean += self.posterior[noise] * weighted / total
        return mean


def run_bets(contrast: Contrast, threshold: float) -> Betting:
    betting = Betting(contrast, threshold)
    bind(Betting.run, betting, nogil=True)()
    return betting
