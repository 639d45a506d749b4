"""Prometheus metrics of this server."""

from collections import Counter as Tally
from collections.abc import Sequence
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.ledger import Job

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        requests = Histogram(
            "adswitch_request_seconds",
            "Time to reply",
            ["route", "status"],
            buckets=SECONDS,
            registry=registry,
        )
        self.request_timer = cache(requests.labels)
        self._transactions = Histogram(
            "adswitch_transaction_seconds", "Time to commit a micro-batch", buckets=SECONDS, registry=registry
        )
        self._decisions = Counter(
            "adswitch_decision_replies",
            "Decisions sent, with repeats and previews",
            ["experiment"],
            registry=registry,
        )
        self._uncounted = Counter(
            "adswitch_uncounted", "Decisions past an address's limits", registry=registry
        )
        self._rewards = Counter("adswitch_rewards", "Rewards received", ["status"], registry=registry)

    def count_transaction(self, jobs: Sequence[Job], results: Sequence[Any], seconds: float) -> None:
        self._transactions.observe(seconds)
        decisions: Tally[str] = Tally()
        statuses = []
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, Exception):
                continue
            if not isinstance(job, Decide):
                statuses += [
                    status for item, status in zip(job.items, result, strict=True) if "value" in item
                ]
                self._uncounted.inc(sum("value" not in item for item in job.items) * ("uncounted" in result))
            else:
                decisions[job.name] += len(result)
                if job.caller.address and result and not (result[0]["id"] or job.items[0].get("preview")):
                    self._uncounted.inc()
        for counter, tally in ((self._decisions, decisions), (self._rewards, Tally(statuses))):
            for label, count in tally.items():
                counter.labels(label).inc(count)
