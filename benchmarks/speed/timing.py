"""What the timings share."""

import time


def fastest(work, repeats=3):
    """Seconds on the clock for the quickest of some calls. Slower ones include compiling or noise."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def row(work, ours, reference, theirs, unit, limit=None):
    return {
        "work": work,
        "ours": ours,
        "reference": reference,
        "theirs": theirs,
        "unit": unit,
        "limit": limit,
    }
