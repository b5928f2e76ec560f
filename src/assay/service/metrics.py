"""Prometheus metrics. They hold totals only, and name no repository or person."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from assay.service.times import utc_now
from assay.store.database import Database
from assay.store.expenses import spent_in_last_day
from assay.store.pull_state import Status
from assay.store.pulls import count_states, pulls_with_events
from assay.store.workers import live_workers

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
DELIVERIES = Counter("assay_deliveries", "Webhook deliveries, by the answer's status.", ["code"], registry=REGISTRY)
ANSWER_SECONDS = Histogram("assay_delivery_seconds", "Time taken to answer a delivery.", registry=REGISTRY)


class StoredMetrics(Collector):
    """Read from the database, so every worker gives the same figures."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        database, now = self._database, utc_now()
        counts = count_states(database)
        pulls = GaugeMetricFamily("assay_pulls", "Tracked pull requests, by state.", labels=["status"])
        for status in get_args(Status):
            pulls.add_metric([status], counts.get(status, 0))
        yield pulls
        spent = spent_in_last_day(database, now).values()
        gauges = {
            "assay_unread_pulls": (
                "Pull requests with an event that is not looked into.",
                len(pulls_with_events(database)),
            ),
            "assay_workers": ("Workers with a recent heartbeat.", len(live_workers(database, now))),
            "assay_daily_cost_usd": ("Spent in the last 24 hours.", sum(each.cost_usd for each in spent)),
            "assay_daily_tokens": ("Tokens used in the last 24 hours.", sum(each.tokens for each in spent)),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(name, meaning, value)
