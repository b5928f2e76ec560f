"""Taking over from claude-code-reviewer: its `config.yaml`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from assay.errors import UsageError
from assay.findings.record import first_problem
from assay.settings.schema import Settings

_SETTING_NAMES = {
    "mode": "service.mode",
    "repos": "service.repos",
    "polling.intervalSeconds": "service.poll_seconds",
    "webhook.port": "service.port",
    "review.maxDiffLines": "service.max_diff_lines",
    "review.skipDrafts": "service.skip_drafts",
    "review.skipWip": "service.skip_wip",
    "review.maxRetries": "service.max_retries",
    "review.debouncePeriodSeconds": "service.debounce_seconds",
    "review.staleClosedDays": "service.keep_days",
    "review.maxReviewHistory": "service.max_history",
    "review.commentTrigger": "service.comment_trigger",
    "review.codebaseAccess": "service.codebase_access",
    "review.dryRun": "service.dry_run",
    "review.maxConcurrentReviews": "service.max_reviews",
    "review.excludePaths": "exclude",
    "review.reviewMaxTurns": "max_turns",
    "review.reviewTimeoutMs": "model_timeout",
}
_ELSEWHERE = {
    "github.token": "set GITHUB_TOKEN",
    "webhook.secret": "set ASSAY_WEBHOOK_SECRET",
    "webhook.path": "Assay listens at /webhook",
    "review.model": "give --model",
}


class ImportedSettings(NamedTuple):
    values: dict[str, Any]
    """By dotted name."""
    left_out: list[str]

    def as_toml(self) -> str:
        lines = (f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in self.values.items())
        return "# Written by `assay import`. Your own config.toml wins over this file.\n" + "".join(lines)


def is_config(document: Mapping[Any, Any]) -> bool:
    sections = {name.partition(".")[0] for name in _SETTING_NAMES | _ELSEWHERE}
    return any(_plain(str(key)) in sections for key in document)


def read_config(document: Mapping[str, Any], origin: str) -> ImportedSettings:
    """Credentials are never copied."""
    ours, advice = ({_plain(key): value for key, value in table.items()} for table in (_SETTING_NAMES, _ELSEWHERE))
    imported = ImportedSettings({}, [])
    for key, value in _leaves(document):
        if name := ours.get(_plain(key)):
            imported.values[name] = _validated(name, value, f"{origin}: `{key}`")
        elif hint := advice.get(_plain(key)):
            imported.left_out.extend([f"{key} ({hint})"] if value and value != "/webhook" else [])
        else:
            imported.left_out.append(key)
    return imported


def _plain(key: str) -> str:
    return key.strip().lower().replace("_", "").replace("-", "")


def _leaves(document: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for section, content in document.items():
        pairs = content.items() if isinstance(content, dict) and section != "repos" else [(None, content)]
        yield from ((f"{section}.{key}" if key else str(section), value) for key, value in pairs if value is not None)


def _validated(name: str, value: Any, origin: str) -> Any:
    if name == "service.repos" and isinstance(value, list):
        value = [_repository(item) for item in value]
    section, _, key = name.rpartition(".")
    try:
        settings = Settings.model_validate({section: {key: value}} if section else {key: value}).model_dump(mode="json")
    except ValidationError as error:
        raise UsageError(f"{origin}: {first_problem(error)}.") from None
    value = (settings[section] if section else settings)[key]
    return value / 1000 if name == "model_timeout" else value


def _repository(item: object) -> object:
    if not isinstance(item, dict):
        return item
    parts = {_plain(str(key)): str(value).strip() for key, value in item.items() if value is not None}
    return f"{parts.get('owner', '')}/{parts.get('repo', '')}"
