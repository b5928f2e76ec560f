"""What each page shows."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import get_args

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
from assay.store.scorecard import read_scorecard

_PAGE_SIZE = 50
_CHART_DAYS = 30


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
    """Show the findings of the review whose id or commit is `wanted`, or else of the latest review."""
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
    by_day: defaultdict[date, list[Expense]] = defaultdict(list)
    for expense in expenses:
        by_day[expense.at.date()].append(expense)
    daily, rows = [by_day[day] for day in days], read_scorecard(database)
    daily_runs = [[expense for expense in day if expense.is_review] for day in daily]
    runs = [run for day in daily_runs for run in day]
    return render("charts.html", now, days=days, runs=runs, daily=daily, daily_runs=daily_runs, scorecard=rows)
