import numpy as np
import pytest

from tests.service.servers import ok


def outlook(api):
    return ok(api.admin.get("/dashboard/experiments/e"))


def test_no_rate_is_smoothed_across_a_change_and_the_gain_is_about_right(web, dice):
    web.put("AB", reward_window_seconds=2)
    web.traffic({"A": 0.3, "B": 0.1}, 40, dice)
    swapped = 1000 * web.clock.now
    web.traffic({"A": 0.1, "B": 0.3}, 40, dice)
    found = outlook(web)
    loser = found["charts"][0]["series"][0]
    later = np.array(loser["y"], float)[np.searchsorted(loser["x"], swapped + 2000) - 1 :]
    assert np.nanmax(later) < 0.17
    assert (found["gain"], found["warnings"]) == (
        pytest.approx(web.total("reward") - 0.2 * 40_000, rel=0.2),
        [],
    )


def test_it_says_what_is_wrong(web, dice):
    web.put("AB", reward_window_seconds=2, attributes=["plan"])
    web.traffic({"A": 0.1, "B": 0.1}, 4, dice)
    web.decide(context={"colour": "red", "device": "phone"})
    web.traffic({"A": 0.1, "B": 0.1}, 2, dice, seconds=5)
    stopped, late, ignored, absent = outlook(web)["warnings"]
    assert (stopped[:20], "too late" in late, ignored[-9:], absent[-7:]) == (
        "Rewards have stopped",
        True,
        ": colour.",
        ": plan.",
    )
