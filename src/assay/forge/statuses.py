"""Assay's status as a forge's JSON: a commit status, or one of GitHub's check runs."""

from collections.abc import Iterable

from assay.forge.github.shapes import Json
from assay.forge.protocol import STATUS_NAME, CommitStatus, StatusState

_STATES: dict[StatusState, str] = {
    "running": "pending",
    "passed": "success",
    "failed": "failure",
    "incomplete": "error",
}
# Never `neutral` or `skipped`, because GitHub lets both pass a required check.
_CONCLUSIONS: dict[StatusState, str | None] = {
    "running": None,
    "passed": "success",
    "failed": "failure",
    "incomplete": "action_required",
}


def is_ours(item: Json) -> bool:
    return STATUS_NAME in (item.get("context"), item.get("name"))


def status_request(status: CommitStatus) -> Json:
    state = _STATES[status.state]
    return {"context": STATUS_NAME, "state": state, "description": status.text, "target_url": status.url}


def find_status(latest: Iterable[Json]) -> CommitStatus | None:
    if not (data := next(filter(is_ours, latest), None)):
        return None
    written = data.get("state") or data.get("status")  # Gitea takes the first key, and answers with the second.
    state = next((state for state, name in _STATES.items() if name == written), None)
    return CommitStatus(state or "incomplete", data.get("description") or "", data.get("target_url") or "")


def check_run_request(status: CommitStatus) -> Json:
    conclusion = _CONCLUSIONS[status.state]
    progress = {"status": "completed", "conclusion": conclusion} if conclusion else {"status": "in_progress"}
    output = {"title": status.text, "summary": status.text}
    return {"name": STATUS_NAME, "details_url": status.url, "output": output, **progress}


def check_run_status(run: Json) -> CommitStatus:
    state = next((state for state, name in _CONCLUSIONS.items() if name == run["conclusion"]), None)
    return CommitStatus(state or "incomplete", run["output"]["title"] or "", run["details_url"] or "")
