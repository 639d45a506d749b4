import math
from functools import partial

import numpy as np
import pytest

import adswitch
from adswitch.policies.detectors.cusum import CUSUM
from adswitch.policies.restarting import RestartableState, RestartingPolicy, RestartingState
from adswitch.policies.stationary.thompson import ThompsonState
from tests.policies import naive
from tests.tapes import choices_on, random_tape

ARMS, ROUNDS = 3, 900
BASE_SHARE = math.sqrt(ARMS * math.log(ROUNDS) / ROUNDS)


def replay(played, tape, lag, fires, local, own_clocks):
    """Each round's evidence and restarts so far, and the changes, given the choices that were made."""
    seen, starts, rounds, changes = [[] for _ in range(ARMS)], [0] * ARMS, [], []
    for now in range(len(tape)):
        waiting = [played[max(now - lag, 0) : now].count(arm) for arm in range(ARMS)]
        pulls = [len(rewards) + count for rewards, count in zip(seen, waiting, strict=True)]
        evidence = [
            (
                pulls[arm],
                naive.mean_of(sum(seen[arm]), len(seen[arm]), waiting[arm] > 0),
                math.log(max(now - starts[arm] if own_clocks else sum(pulls), 1)),
            )
            for arm in range(ARMS)
        ]
        rounds.append((evidence, len(changes)))
        if now >= lag:
            arm = played[now - lag]
            seen[arm].append(tape[now - lag, arm])
            if fires(seen[arm]):
                changes.append((now + 1, np.argmax([len(rewards) for rewards in seen]), None))
                for cleared in [arm] if local else range(ARMS):
                    seen[cleared], starts[cleared] = [], now - lag + 1
    return rounds, changes


@pytest.mark.parametrize("lag", [0, 25])
@pytest.mark.parametrize("restart", ["global", "local"])
@pytest.mark.parametrize("amounts", [False, True])
@pytest.mark.parametrize(
    ("spec", "fires", "share"),
    [
        ("glr-klucb", partial(naive.glr_fires, delta=ROUNDS**-0.5), lambda k: math.sqrt(k) * BASE_SHARE),
        (
            "glr-klucb:alpha0=5,delta=0.5",
            partial(naive.glr_fires, delta=0.5),
            lambda k: 5 * k**0.5 * BASE_SHARE,
        ),
        (
            "m-klucb:window=20,threshold=3,changes=4,alpha0=0.5",
            partial(naive.halves_differ, window=20, threshold=3),
            lambda k: BASE_SHARE,
        ),
    ],
    ids=["glr", "glr-exploring-always", "m"],
)
def test_scheduled_policies_follow_their_rule(spec, fires, share, amounts, restart, lag):
    tape = random_tape(2, ARMS, ROUNDS, changes=4, amounts=amounts)
    policy = adswitch.make(spec, ARMS, horizon=ROUNDS, seed=lag, restart=restart)
    played = choices_on(policy, tape, lag)
    rounds, changes = replay(played, tape, lag, fires, restart == "local", own_clocks=True)
    assert policy.changes == changes != []
    free = []
    for now, (_, restarts) in enumerate(rounds):
        scheduled = now % math.ceil(ARMS / min(share(1 + restarts), 1))
        if scheduled < ARMS:
            assert played[now] == scheduled
        else:
            free.append(now)
    naive.assert_largest([played[now] for now in free], [rounds[now][0] for now in free])


@pytest.mark.parametrize("lag", [0, 25])
@pytest.mark.parametrize("restart", ["global", "local"])
def test_cusum_klucb_follows_its_rule(restart, lag):
    tape, share = random_tape(2, ARMS, ROUNDS, changes=4), 2 * BASE_SHARE
    policy = adswitch.make("cusum-klucb:warmup=16,changes=4", ARMS, horizon=ROUNDS, seed=1, restart=restart)
    played, chances = [], []
    for now in range(ROUNDS):
        played.append(policy.choose())
        chances.append(policy.last_probability)
        if now >= lag:
            policy.update(played[now - lag], tape[now - lag, played[now - lag]])
    fires = partial(naive.cusum_fires, warmup=16, epsilon=0.05, threshold=math.log(ROUNDS / 4))
    rounds, changes = replay(played, tape, lag, fires, restart == "local", own_clocks=False)
    assert policy.changes == changes != []
    free = np.flatnonzero(~np.isclose(chances, share / ARMS))
    assert 1 - len(free) / ROUNDS == pytest.approx(share * (ARMS - 1) / ARMS, rel=0.25)
    naive.assert_largest([played[now] for now in free], [rounds[now][0] for now in free])


class ForgetfulThompsonState(ThompsonState, RestartableState):
    def forget(self, arm):
        self.successes[arm] = self.failures[arm] = 0.0


class CUSUMThompsonState(RestartingState):
    inner: ForgetfulThompsonState
    detector: CUSUM


class CUSUMThompson(RestartingPolicy):
    name = "cusum-thompson"

    def __init__(self, arms, horizon, seed):
        super().__init__(arms, horizon, seed)
        self._start_pair(
            CUSUMThompsonState(ForgetfulThompsonState(arms), CUSUM(arms, 100, 0.2, 10), False, 0)
        )


def test_a_detector_joins_another_policy():
    scenario = adswitch.Scenario([[0.9, 0.5], [0.1, 0.5]], [0, 5000], 10_000)
    result = adswitch.simulate(scenario, [CUSUMThompson], runs=10)["CUSUMThompson"]
    assert result.regret.mean() < 50
    assert np.median(result.delays) < 40
