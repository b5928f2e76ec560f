"""The eight gates. The service acts on `decide`, and `assay why` prints it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from assay.service.times import relative
from assay.service.transitions import configured_skip_reason, update_status
from assay.settings.service import ServiceSettings
from assay.store.expenses import Spent
from assay.store.pull_state import PullState

Block = Literal[
    "terminal", "in_progress", "config_skip", "skipped", "already_reviewed", "debounce", "max_retries", "backoff"
]
Step = Literal["wait", "look", "review", "continue"]
"""`look` means a refresh. `continue` leaves a running review alone, and restarts one whose job is gone."""
_FORCE_BYPASSES: frozenset[Block] = frozenset({"already_reviewed", "debounce", "max_retries", "backoff"})


@dataclass(frozen=True)
class Gate:
    name: str
    outcome: Literal["pass", "bypassed", "blocked"]
    detail: str


class Decision(NamedTuple):
    gates: tuple[Gate, ...]
    """Up to the first that blocks."""
    block: Block | None = None
    until: datetime | None = None
    """When the blocking gate opens by itself."""

    @property
    def force_would_help(self) -> bool:
        # Every gate after one that force bypasses is bypassed too.
        return self.block in _FORCE_BYPASSES


class _Check(NamedTuple):
    detail: str
    block: Block | None = None
    until: datetime | None = None


def decide(state: PullState, settings: ServiceSettings, now: datetime) -> Decision:
    state = update_status(state, settings)
    gates: list[Gate] = []
    for name, gate in _GATES.items():
        detail, block, until = gate(state, settings, now)
        if block and not (state.forced and block in _FORCE_BYPASSES):
            return Decision((*gates, Gate(name, "blocked", detail)), block, until)
        gates.append(Gate(name, "bypassed", f"{detail}; forced") if block else Gate(name, "pass", detail))
    return Decision(tuple(gates))


def next_step(
    state: PullState | None, has_events: bool, settings: ServiceSettings, spent: Mapping[str, Spent], now: datetime
) -> Step:
    """What the service does about a pull request now. `has_events` says that an event awaits a refresh."""
    if state and not settings.tracks(state.repository):
        return "wait"
    if state and state.outage and now < state.outage.retry_at:
        return "wait"
    if has_events or (state and state.is_open and not state.head_sha):
        return "look"
    if state and state.status == "reviewing":
        return "continue"
    return "review" if state and may_start(state, settings, spent, now) else "wait"


def may_start(state: PullState, settings: ServiceSettings, spent: Mapping[str, Spent], now: datetime) -> bool:
    return decide(state, settings, now).block is None and spending_hold(state, settings, spent) is None


def backoff_seconds(state: PullState, settings: ServiceSettings) -> float:
    return settings.backoff_seconds * (1 << min(max(state.consecutive_errors - 1, 0), 20))


def spending_hold(state: PullState, settings: ServiceSettings, spent: Mapping[str, Spent]) -> str | None:
    """The limit that keeps a review waiting once it has passed the gates. Posting a finished one is free."""
    if state.unposted_review_id:
        return None
    here = spent.get(state.id.repository, Spent())
    used = {
        "daily_cost": sum(each.cost_usd for each in spent.values()),
        "daily_cost_per_repo": here.cost_usd,
        "daily_tokens": sum(each.tokens for each in spent.values()),
        "daily_tokens_per_repo": here.tokens,
    }
    for name, amount in used.items():
        if (limit := getattr(settings, name)) is not None and amount >= limit:
            return f"{round(amount, 2):,} spent in the last 24 hours, {name} = {limit:,}"
    return None


def _terminal(state: PullState, settings: ServiceSettings, now: datetime) -> _Check:
    return _Check("open") if state.is_open else _Check(state.status, "terminal")


def _in_progress(state: PullState, settings: ServiceSettings, now: datetime) -> _Check:
    if state.status != "reviewing":
        return _Check("no review is running")
    lease = state.lease
    return _Check(f"{lease.worker} began {relative(lease.since, now)}" if lease else "reviewing", "in_progress")


def _config_skip(state: PullState, settings: ServiceSettings, now: datetime) -> _Check:
    reason = configured_skip_reason(state, settings)
    values = f"draft = {state.draft}, skip_drafts = {settings.skip_drafts}, skip_wip = {settings.skip_wip}".lower()
    return _Check(f"{reason}: {values}", "config_skip") if reason else _Check(values)


def _skipped(state: PullState, settings: ServiceSettings, now: datetime) -> _Check:
    if state.status != "skipped" or not state.skip:
        return _Check("no skip holds")
    size = f": {state.skip.lines} lines, max_diff_lines = {settings.max_diff_lines}" if state.skip.lines else ""
    return _Check(f"{state.skip.reason}{size}", "skipped")


def _already_reviewed(state: PullState, settings: ServiceSettings, now: datetime) -> _Check:
    detail = f"head {state.head_sha[:7] or 'unknown'}, last reviewed {(state.last_reviewed_sha or 'none')[:7]}"
    return _Check(detail, "already_reviewed" if state.status == "reviewed" else None)


def _debounce(state: PullState, settings: ServiceSettings, now: datetime) -> _Check:
    if not state.last_push_at:
        return _Check(f"no push since it was first seen, debounce_seconds = {settings.debounce_seconds:g}")
    detail = f"pushed {relative(state.last_push_at, now)}, debounce_seconds = {settings.debounce_seconds:g}"
    until = state.last_push_at + timedelta(seconds=settings.debounce_seconds)
    if now >= until:
        return _Check(detail)
    last = state.history[-1] if state.history else None
    if last and last.verdict == "request_changes" and last.sha != state.head_sha:
        return _Check(f"{detail}; not waiting, as the last review requested changes")
    return _Check(detail, "debounce", until)


def _backoff(state: PullState, settings: ServiceSettings, now: datetime) -> _Check:
    detail = f"consecutive errors = {state.consecutive_errors}, max_retries = {settings.max_retries}"
    if state.consecutive_errors >= max(settings.max_retries, 1):
        return _Check(detail, "max_retries")
    if state.consecutive_errors and state.last_error:
        until = state.last_error.at + timedelta(seconds=backoff_seconds(state, settings))
        if now < until:
            return _Check(f"{detail}; next try {relative(until, now)}", "backoff", until)
    return _Check(detail)


def _ready(state: PullState, settings: ServiceSettings, now: datetime) -> _Check:
    return _Check(state.status)


_GATES: dict[str, Callable[[PullState, ServiceSettings, datetime], _Check]] = {
    "Terminal state": _terminal,
    "In-progress lock": _in_progress,
    "Configured skips": _config_skip,
    "Skipped state": _skipped,
    "Already reviewed": _already_reviewed,
    "Debounce": _debounce,
    "Error back-off": _backoff,
    "Ready state": _ready,
}
