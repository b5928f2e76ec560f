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
    """These come from the database, so every worker gives the same figures."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        database, now = self._database, utc_now()
        counts = count_states(database)
        pulls = GaugeMetricFamily("assay_pulls", "Tracked pull requests, by state.", labels=["status"])
        for status in get_args(Status):
            pulls.add_metric([status], counts.get(status, 0))
        yield pulls
        waiting, workers = len(pulls_with_events(database)), len(live_workers(database, now))
        yield GaugeMetricFamily("assay_unread_pulls", "Pull requests with an event that is not looked into.", waiting)
        yield GaugeMetricFamily("assay_workers", "Workers with a recent heartbeat.", workers)
        spent = spent_in_last_day(database, now).values()
        cost, tokens = sum(each.cost_usd for each in spent), sum(each.tokens for each in spent)
        yield GaugeMetricFamily("assay_daily_cost_usd", "Spent in the last 24 hours.", cost)
        yield GaugeMetricFamily("assay_daily_tokens", "Tokens used in the last 24 hours.", tokens)
