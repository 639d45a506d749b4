import copy
import io
import json
import math
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import adswitch
from tests.tapes import choices_on, random_tape


@pytest.mark.parametrize(
    ("spec", "keywords", "cause"),
    [
        ("thomson", {}, "Did you mean 'thompson'"),
        ("ucb", {}, "needs a horizon"),
        ("ucb", {"horizon": 1}, "horizon of ucb must be between 2"),
        ("ucb", {"horizon": 10.5}, "whole number"),
        ("ucb:sigma=1", {"horizon": 10}, "unknown ucb parameter 'sigma'"),
        ("ucb:variance", {"horizon": 10}, "name=value"),
        ("ucb:variance=nan", {"horizon": 10}, "variance must be a finite number"),
        ("ucb:variance=1", {"horizon": 10, "variance": 2}, "both in the spec"),
        ("adswitch:c1=0", {"horizon": 10}, "c1 must be greater than 0"),
        ("adswitch:c1=1,c1=2", {"horizon": 10}, "twice"),
        ("adswitch", {"horizon": 10, "arms": 3}, "exactly two arms"),
        ("uniform", {"arms": []}, "number of arms"),
        ("uniform", {"arms": 10**9}, "number of arms"),
        ("uniform", {"arms": "ab"}, "list of names"),
        ("uniform", {"arms": ["a", "a"]}, "duplicate arm 'a'"),
        ("uniform", {"arms": [None, 1]}, "text or a number"),
        ("uniform", {"seed": -1}, "seed"),
        ("follow-the-leader", {}, "simulation only"),
        ("os.system", {}, "unknown policy"),
    ],
)
def test_make_names_the_cause(spec, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        adswitch.make(spec, **keywords)


@pytest.mark.parametrize(
    ("arm", "reward", "cause"),
    [
        ("a", math.nan, "reward .* nan"),
        ("a", 2, "between 0 and 1"),
        ("c", 1, "unknown arm 'c'"),
        ([], 1, "unknown arm"),
    ],
)
def test_update_names_the_cause(arm, reward, cause):
    with pytest.raises(ValueError, match=cause):
        adswitch.make("thompson", ["a", "b"]).update(arm, reward)


@pytest.mark.parametrize("name", ["adswitch", "successive-elimination", "explore-then-exploit"])
def test_a_scheduled_policy_refuses_a_reward_out_of_turn(name):
    policy = adswitch.make(name, 2, horizon=1000)
    with pytest.raises(ValueError, match="order of the choices"):
        policy.update(0, 1)
    policy.choose(), policy.choose()
    before = policy.to_bytes()
    with pytest.raises(ValueError, match="order of the choices"):
        policy.update(1, 1)
    assert policy.to_bytes() == before


def test_numpy_values_are_taken_and_saved():
    policy = adswitch.make("ucb", np.array(["a", "b"]), horizon=np.int64(99), variance=np.float32(0.5))
    policy.update(np.str_("a"), np.True_)
    assert repr(adswitch.from_bytes(policy.to_bytes())) == "UCB(arms=['a', 'b'], horizon=99, variance=0.5)"


@pytest.fixture
def trained():
    policy = adswitch.make("adswitch:c1=1,c2=1", horizon=5000, seed=1)
    choices_on(policy, random_tape(3, 2, 2000, changes=2))
    assert policy.changes
    return policy


def test_files_and_copies_continue_exactly(trained, tmp_path):
    trained.save(tmp_path / "policy.state")
    twins = [
        adswitch.load(tmp_path / "policy.state"),
        copy.deepcopy(trained),
        pickle.loads(pickle.dumps(trained)),
    ]
    tape = random_tape(4, 2, 3000, changes=2)
    expected = choices_on(trained, tape), trained.changes
    assert [(choices_on(twin, tape), twin.changes) for twin in twins] == [expected] * 3
    assert [file.name for file in tmp_path.iterdir()] == ["policy.state"]


def test_a_truncated_file_is_named(trained, tmp_path):
    saved, path = trained.to_bytes(), tmp_path / "cut.state"
    for length in range(0, len(saved), 97):
        path.write_bytes(saved[:length])
        with pytest.raises(ValueError, match=r"cut\.state.*truncated"):
            adswitch.load(path)


def test_a_flipped_byte_is_refused_or_harmless(trained):
    saved = trained.to_bytes()
    for position in range(len(saved)):
        damaged = bytearray(saved)
        damaged[position] ^= 0x11
        try:
            loaded = adswitch.from_bytes(bytes(damaged))
        except ValueError as error:
            assert "damaged" in str(error)
        else:
            assert loaded.to_bytes() == saved


@pytest.mark.parametrize(("edit", "cause"), [({"version": 2}, "format version 2"), ({"arms": 9}, "shape")])
def test_a_file_that_does_not_fit_is_refused(edit, cause):
    parts = dict(np.load(io.BytesIO(adswitch.make("thompson").to_bytes())))
    description = json.dumps(json.loads(parts["description"].tobytes()) | edit)
    np.savez(edited := io.BytesIO(), **parts | {"description": np.frombuffer(description.encode(), np.uint8)})
    with pytest.raises(ValueError, match=cause):
        adswitch.from_bytes(edited.getvalue())


def test_threads_lose_no_update():
    policy, interval = adswitch.make("tracker", 2, seed=1), sys.getswitchinterval()

    def work(_):
        for _ in range(20_000):
            arm = policy.choose()
            policy.update(arm, arm == policy.state.updates // 2000 % 2)

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert policy.state.updates == 80_000
    assert len(policy.changes) > 20


@pytest.mark.parametrize("spec", ["adswitch", "adswitch-k", "successive-elimination", "naive"])
def test_threads_share_a_policy_that_needs_its_updates_in_order(spec):
    policy = adswitch.make(spec, 2, horizon=10**5, seed=1)

    def work(_):
        for _ in range(500):
            arm = policy.choose()
            time.sleep(0)
            policy.update(arm, arm)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
        assert policy.state.updates == 2000
        with pytest.raises(ValueError, match="did not expect"):
            pool.submit(policy.update, 0, 1.0).result()


def test_forked_workers_make_choices_of_their_own_unless_seeded():
    code = """
import adswitch, os
fresh, seeded = adswitch.make("tracker", 9), adswitch.make("tracker", 9, seed=1)
experiment = adswitch.Experiment(9)
for choose in (fresh.choose, seeded.choose, lambda: experiment.decide().arm):
    choose()
    for _ in range(3):
        if not os.fork():
            print(*(choose() for _ in range(20)), sep="", flush=True)
            os._exit(0)
        os.wait()
"""
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [len(set(lines[at : at + 3])) for at in (0, 3, 6)] == [3, 1, 3]
