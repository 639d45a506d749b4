"""Spread runs over threads or any executor, in a way that cannot change a result."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import islice

from adswitch import checks
from adswitch.progress import Progress

type Advance = Callable[[int], None]  # takes rounds played since the last call

MOST_RUNS = 10**7
MOST_BATCHES = 256
FEWEST_ROUNDS = 100_000  # in a batch, to outweigh the cost of handing it over
MOST_WAITING = 1024  # tasks sent ahead, which bounds the memory of a large sweep
PROGRESS_SECONDS = 0.1


def batches(runs: int, horizon: int) -> list[range]:
    """Split the runs. Sums are taken batch by batch, so the split must not depend on the workers."""
    size = max(math.ceil(runs / MOST_BATCHES), min(FEWEST_ROUNDS // horizon, runs // 16))
    return [range(first, min(first + size, runs)) for first in range(0, runs, size)]


def run_tasks[Result](
    tasks: Sequence[tuple[Callable[[Advance], Result], int]],
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Generator[Result]:
    """Run (task, rounds) pairs and yield their results in order. An error or Ctrl-C stops them all."""
    workers = (
        (os.process_cpu_count() or 1) if workers is None else checks.whole("workers", workers, high=4096)
    )
    finished, total, stopped = 0, sum(rounds for _, rounds in tasks), threading.Event()
    unsent, waiting = iter(tasks), deque[tuple[Future[Result], _Meter, int]]()
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(workers))
        try:
            due = time.monotonic() + PROGRESS_SECONDS
            while True:
                for task, rounds in islice(unsent, MOST_WAITING - len(waiting)):
                    meter = _Meter(stopped)
                    waiting.append(
                        (pool.submit(task, _unwatched if executor else meter.advance), meter, rounds)
                    )
                if not waiting:
                    return
                if wait([waiting[0][0]], timeout=PROGRESS_SECONDS).done:
                    future, _, rounds = waiting.popleft()
                    finished += rounds
                    if progress and finished == total:
                        progress(1.0)
                    yield future.result()
                if progress and waiting and time.monotonic() >= due:
                    progress((finished + sum(meter.played for _, meter, _ in waiting)) / total)
                    due = time.monotonic() + PROGRESS_SECONDS
        finally:
            stopped.set()
            for future, _, _ in waiting:
                future.cancel()


class _Meter:
    """A thread's line to the caller: progress goes out, and the order to stop comes in."""

    def __init__(self, stopped: threading.Event) -> None:
        self.stopped, self.played = stopped, 0

    def advance(self, rounds: int) -> None:
        if self.stopped.is_set():
            raise CancelledError
        self.played += rounds


def _unwatched(rounds: int) -> None:
    pass
