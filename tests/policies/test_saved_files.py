"""Files saved by each format version must keep loading. Add new ones; never replace these."""

import io
from pathlib import Path

import numpy as np
import pytest

import adswitch
from adswitch.policies import storage
from tests.tapes import choices_on, constant_tape

FILES = sorted(Path(__file__).with_name("saved").glob("*.bin"))
ROUNDS = 3000


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_saved_file_keeps_its_evidence(path):
    """Each had a horizon of 10,000 and played ROUNDS rounds in which its arms paid 0 and 1."""
    policy = adswitch.load(path)
    assert (policy.name, policy.arms) == (path.name.split(".")[0], (0, 1))
    assert policy.state.choices == policy.state.updates == ROUNDS
    twin = adswitch.make(policy.name, 2, horizon=10_000, seed=1)
    choices_on(twin, constant_tape([0, 1], ROUNDS))
    tape = constant_tape([0, 1], 300)
    assert sum(choices_on(policy, tape)) == pytest.approx(sum(choices_on(twin, tape)), abs=15)


def test_every_live_policy_has_a_file():
    live = set(adswitch.policy_names()) - {"follow-the-leader", "oracle-restart-klucb"}
    assert live <= {path.name.split(".")[0] for path in FILES}


def test_a_large_array_is_compressed_and_numpy_reads_it():
    sums = np.arange(400_000.0).reshape(2, 500, 400).transpose(0, 2, 1) // 1000
    saved = storage.encode({}, sums=sums)
    assert len(saved) < sums.nbytes / 5
    assert np.array_equal(np.load(io.BytesIO(saved))["sums"], sums)
