"""What each page shows."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from statistics import median
from typing import NamedTuple, get_args

from assay.service.diagnosis import diagnose
from assay.service.gates import decide
from assay.service.render import render
from assay.service.times import utc_now
from assay.settings.service import ServiceSettings
from assay.store.database import Database
from assay.store.expenses import Expense, expenses_since
from assay.store.pull_state import PullId, Status
from assay.store.pulls import count_states, list_states
from assay.store.reviews import load_review
from assay.store.scorecard import scorecard

_PAGE_SIZE = 50
_CHART_DAYS = 30


class _Chart(NamedTuple):
    title: str
    summary: str
    unit: str
    by_day: list[float]


def pulls_page(database: Database, settings: ServiceSettings, status: Status | None, page: int) -> str:
    now = utc_now()
    states = list_states(database, status=status, limit=_PAGE_SIZE + 1, offset=(page - 1) * _PAGE_SIZE)
    return render(
        "pulls.html",
        now,
        rows=[(state, decide(state, settings, now).block) for state in states[:_PAGE_SIZE]],
        has_more=len(states) > _PAGE_SIZE,
        counts=count_states(database),
        statuses=get_args(Status),
        status=status,
        page=page,
    )


def pull_page(database: Database, settings: ServiceSettings, pull: PullId, wanted: str) -> str | None:
    """With the findings of the `wanted` review, by id or commit, or else of the latest."""
    found = diagnose(database, pull, settings, utc_now())
    if found.status is None:
        return None
    matching = [past for past in found.history if wanted in (past.review_id, past.sha)]
    chosen = next(reversed(matching or found.history), None)
    review = load_review(database, chosen.review_id) if chosen and chosen.review_id else None
    findings = review.findings if review else chosen.imported_findings if chosen else ()
    return render("pull.html", found.at, d=found, chosen=chosen, review=review, findings=findings)


def charts_page(database: Database) -> str:
    now = utc_now()
    days = [now.date() - timedelta(days=ago) for ago in reversed(range(_CHART_DAYS))]
    expenses = expenses_since(database, datetime.combine(days[0], time(), UTC))
    return render("charts.html", now, days=days, charts=_charts(expenses, days), scorecard=scorecard(database))


def _charts(expenses: list[Expense], days: list[date]) -> list[_Chart]:
    grouped: defaultdict[date, list[Expense]] = defaultdict(list)
    for expense in expenses:
        grouped[expense.at.date()].append(expense)
    daily = [grouped[day] for day in days]
    cost = [sum(run.cost_usd for run in runs) for runs in daily]
    tokens = [float(sum(run.tokens for run in runs)) for runs in daily]
    latency = [_median_seconds(runs) for runs in daily]
    return [
        _Chart("Cost", f"${sum(cost):,.2f} in all, where the model's price is known", "${:,.2f}", cost),
        _Chart("Latency", f"The median run took {_median_seconds(expenses):,.1f} s", "{:,.1f} s", latency),
        _Chart("Runs", f"{len(expenses):,}, with failed and superseded ones", "{:,g}", [len(runs) for runs in daily]),
        _Chart("Tokens", f"{sum(tokens):,.0f} in all", "{:,.0f}", tokens),
    ]


def _median_seconds(runs: list[Expense]) -> float:
    return median(run.seconds for run in runs) if runs else 0
