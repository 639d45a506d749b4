"""Spread runs over threads or any executor, in a way that cannot change a result."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import TypeAlias, TypeVar

from adswitch import checks

Result = TypeVar("Result")
Advance: TypeAlias = Callable[[int], None]  # takes rounds played since the last call
Progress: TypeAlias = Callable[[float], None]  # takes the finished share, from 0 to 1

MOST_RUNS = 10**7
MOST_BATCHES = 256
FEWEST_ROUNDS = 100_000  # in a batch, to outweigh the cost of handing it over


def batches(runs: int, horizon: int) -> list[range]:
    """Split the runs. Sums are taken batch by batch, so the split must not depend on the workers."""
    size = max(math.ceil(runs / MOST_BATCHES), min(FEWEST_ROUNDS // horizon, runs // 16))
    return [range(first, min(first + size, runs)) for first in range(0, runs, size)]


def run_tasks(
    tasks: Sequence[tuple[Callable[[Advance], Result], int]],
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Generator[Result, None, None]:
    """Run (task, rounds) pairs and yield their results in order. An error or Ctrl-C stops them all."""
    workers = _cores() if workers is None else checks.whole("workers", workers, high=4096)
    played, total = [0] * len(tasks), sum(rounds for _, rounds in tasks)
    stopped = threading.Event()

    def advance_of(index: int) -> Advance:
        def advance(rounds: int) -> None:
            if stopped.is_set():
                raise CancelledError
            played[index] += rounds

        return advance

    waiting: deque[Future[Result]] = deque()
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(workers))
        try:
            for index, (task, _) in enumerate(tasks):
                waiting.append(pool.submit(task, _unwatched if executor else advance_of(index)))
            for index, (_, rounds) in enumerate(tasks):
                while not wait([waiting[0]], timeout=0.1).done:
                    if progress:
                        progress(sum(played) / total)
                played[index] = rounds
                if progress and (len(waiting) - 1) % 16 == 0:
                    progress(sum(played) / total)
                yield waiting.popleft().result()
        finally:
            stopped.set()
            for future in waiting:
                future.cancel()


def _unwatched(rounds: int) -> None:
    pass


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
