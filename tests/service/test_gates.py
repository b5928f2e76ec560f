from datetime import UTC, datetime, timedelta

import pytest

from assay.service.gates import decide, spending_limit_reached
from assay.service.times import relative
from assay.settings.service import ServiceSettings
from assay.store.expenses import Spent
from assay.store.pull_state import Failure, PastReview, PullState, Skip

NOW = datetime(2030, 1, 1, tzinfo=UTC)
PENDING = PullState(repository="acme/shop", number=1, updated_at=NOW, title="Fix", head_sha="new")
DEFAULTS = ServiceSettings()


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def failing(times, seconds_ago):
    error = Failure(phase="review", message="No", at=ago(seconds_ago))
    return {"status": "error", "consecutive_errors": times, "last_error": error}


def after(verdict, sha="old"):
    return {"last_push_at": ago(5), "history": (PastReview(sha=sha, at=ago(99), verdict=verdict),)}


def too_large(sha="new", lines=5001):
    return {"status": "skipped", "skip": Skip(reason="diff_too_large", sha=sha, lines=lines)}


@pytest.mark.parametrize(
    ("facts", "block", "force_helps"),
    [
        ({}, None, False),
        ({"status": "merged", "draft": True}, "terminal", False),
        ({"status": "closed"}, "terminal", False),
        ({"status": "reviewing", "draft": True}, "in_progress", False),
        ({"draft": True}, "config_skip", False),
        (too_large(), "skipped", False),
        (too_large(sha="old"), None, False),
        (too_large(lines=5000), None, False),
        ({"status": "skipped", "skip": Skip(reason="draft", sha="new")}, None, False),
        ({"status": "reviewed", "last_reviewed_sha": "new", "last_push_at": ago(1)}, "already_reviewed", True),
        ({"status": "reviewed", "last_reviewed_sha": "old"}, None, False),
        ({"last_push_at": ago(59)}, "debounce", True),
        ({"last_push_at": ago(60)}, None, False),
        (after("request_changes"), None, False),
        (after("request_changes", sha="new"), "debounce", True),
        (after("comment"), "debounce", True),
        (failing(1, 59), "backoff", True),
        (failing(1, 60), None, False),
        (failing(2, 119), "backoff", True),
        (failing(2, 120), None, False),
        (failing(3, 10**6), "max_retries", True),
    ],
)
def test_the_first_closed_gate_blocks(facts, block, force_helps):
    state = PENDING.but(**facts)
    decision = decide(state, DEFAULTS, NOW)
    assert (decision.block, decision.force_would_help) == (block, force_helps)
    assert decision.gates[-1].outcome == "blocked" if block else len(decision.gates) == 8
    assert decide(state.but(forced=True), DEFAULTS, NOW).block == (None if force_helps else block)


@pytest.mark.parametrize("title", ["WIP", "wip: cart", "[WIP] cart", " (Wip) cart", "WIP_cart", "🚧 WIP cart"])
def test_wip_titles_are_skipped_unless_that_is_switched_off(title):
    assert decide(PENDING.but(title=title), DEFAULTS, NOW).block == "config_skip"
    assert decide(PENDING.but(title=title), DEFAULTS.but(skip_wip=False), NOW).block is None


@pytest.mark.parametrize("title", ["Wipe cache", "Wiping", "Remove the WIP banner", "wip2 protocol"])
def test_other_titles_are_not(title):
    assert decide(PENDING.but(title=title), DEFAULTS, NOW).block is None


def test_a_timed_gate_says_when_it_opens():
    assert relative(decide(PENDING.but(**failing(2, 30)), DEFAULTS, NOW).until, NOW) == "in 1m"
    assert relative(ago(7300), NOW) == "2h ago"


@pytest.mark.parametrize(
    ("limit", "holds"),
    [
        ({}, False),
        ({"daily_cost": 5}, True),
        ({"daily_cost_per_repo": 5}, False),
        ({"daily_cost_per_repo": 1}, True),
        ({"daily_tokens": 301}, False),
        ({"daily_tokens": 300}, True),
        ({"daily_tokens_per_repo": 100}, True),
    ],
)
def test_spending_limits_hold_reviews_but_not_postings(limit, holds):
    settings, spent = DEFAULTS.but(**limit), {"acme/shop": Spent(1, 100), "acme/docs": Spent(4, 200)}
    assert bool(spending_limit_reached(PENDING, settings, spent)) == holds
    finished = PENDING.but(history=(PastReview(sha="new", at=NOW, review_id="r"),))
    assert spending_limit_reached(finished, settings, spent) is None
