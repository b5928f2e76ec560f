"""The root cause behind a decision, and what to do about it. Pure."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from assay.service.gates import Decision
from assay.service.times import relative
from assay.settings.service import ServiceSettings
from assay.store.pull_state import PullId, PullState, SkipReason


class Explanation(NamedTuple):
    meaning: str
    remedy: str


_MODEL = Explanation(
    "the model returned an error or timed out", "Check the model's key, sign-in and limits with `assay doctor`."
)
_PHASES = {
    "diff_fetch": Explanation(
        "the pull request or its diff could not be read", "Check that the forge's token can read the repository."
    ),
    "clone_prepare": Explanation(
        "the repository could not be cloned or fetched",
        "Check the token's access to contents and the free disk space, or set `codebase_access = false`.",
    ),
    "review": _MODEL,
    "claude_review": _MODEL,  # The same phase in an imported state.
    "comment_post": Explanation(
        "the review was made but could not be posted", "Check that the forge's token can write to pull requests."
    ),
}
SKIPS: dict[SkipReason, Explanation] = {
    "draft": Explanation(
        "it is a draft; this clears by itself when it is marked ready for review",
        "Mark it ready for review, or set `skip_drafts = false`.",
    ),
    "wip_title": Explanation(
        "its title starts with WIP; this clears by itself when the title is edited",
        "Take WIP out of the title, or set `skip_wip = false`.",
    ),
    "diff_too_large": Explanation(
        "its diff is too large; the next push clears this, and the diff is measured again",
        "Split the change, `exclude` its generated files, or raise `max_diff_lines`.",
    ),
    "empty_diff": Explanation("it changes nothing; the next push clears this", "Push a change."),
    "unknown": Explanation(
        "the earlier service gave no reason; the next push clears this", "Push, or run `assay retry`."
    ),
}


class Situation(NamedTuple):
    pull: PullId
    state: PullState | None
    decision: Decision | None
    has_events: bool
    hold: str | None
    """The spending limit that is reached."""
    workers: Collection[str]


def explain_phase(phase: str) -> Explanation:
    return _PHASES.get(phase, Explanation("a step of the earlier service failed", "Read the error's message."))


def advise(situation: Situation, settings: ServiceSettings, now: datetime) -> list[str]:
    """The cause, then the steps."""
    repository, state = situation.pull.repository, situation.state
    if repository and not settings.tracks(repository):
        return [f"The service does not watch {repository}.", f"Add `--repo {repository}`."]
    advice = _cause_and_steps(situation, settings, now)
    if not situation.workers and (state is None or state.is_open):
        advice.append("No worker is running on this database. Start `assay serve`.")
    return advice


def _cause_and_steps(situation: Situation, settings: ServiceSettings, now: datetime) -> list[str]:
    pull, state, decision, has_events, hold, workers = situation
    if state and state.outage and (has_events or not decision or not decision.block):
        when = relative(state.outage.retry_at, now) if state.outage.retry_at > now else "now"
        cause = f"The forge could not be read: {state.outage.message}"
        return [cause, f"It tries again {when}. If this lasts, check the token."]
    if has_events:
        return ["An event has arrived. The service reads the pull request again, and then decides."]
    if not state or not decision:
        name = pull if pull.repository else f"OWNER/REPO{pull}"
        return [
            "It has no state entry: the service has never seen it, or it closed long ago.",
            "Wait for the next poll, or check the webhook's recent deliveries on the forge.",
            f"`assay retry {name}` makes the service look now.",
        ]
    if decision.block:
        return _blocked(state, decision, now, workers)
    if hold:
        return [f"A spending limit is reached: {hold}.", "Wait for older spending to age out, or raise the limit."]
    if state.unposted_review_id and not settings.dry_run:
        return ["Nothing blocks it. Its finished review is posted next, without the model."]
    return [f"Nothing blocks it. It is reviewed as soon as one of the {settings.max_reviews} review slots is free."]


def _blocked(state: PullState, decision: Decision, now: datetime, workers: Collection[str]) -> list[str]:
    wait = f"It goes ahead by itself {relative(decision.until or now, now)}."
    force = f"comment `/review` (or run `assay retry {state.id} --force`)"
    match decision.block:
        case "terminal":
            return [f"It is {state.status}.", *(["Reopen it to have it reviewed."] if state.status == "closed" else [])]
        case "in_progress" if state.lease and state.lease.worker in workers:
            return ["A review is running.", "Wait for it. A push would supersede it."]
        case "in_progress":
            return ["Its review was interrupted.", "Nothing to do: the next worker takes it over."]
        case "config_skip" | "skipped" if state.skip:
            return [f"It is skipped: {SKIPS[state.skip.reason].meaning}.", SKIPS[state.skip.reason].remedy]
        case "already_reviewed":
            return [f"Its head, {state.head_sha[:7]}, is already reviewed.", f"Push a commit, or {force}."]
        case "debounce":
            return ["It was pushed to a moment ago, and the service waits for further pushes.", wait, f"Or {force}."]
    phase = state.last_error.phase if state.last_error else "unknown"
    meaning, remedy = explain_phase(phase)
    failures = f"{state.consecutive_errors} failure(s) in a row, the last in {phase}: {meaning}"
    if decision.block == "backoff":
        return [f"It is backing off after {failures}.", remedy, f"{wait} `assay retry {state.id}` tries now."]
    return [f"It is stuck after {failures}.", remedy, f"Then run `assay retry {state.id}`, push, or comment `/review`."]
