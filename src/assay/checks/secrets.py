"""Secrets that the change adds. They are found by the code that masks them, so none is reported and left visible."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from assay.change.git import decode
from assay.change.globs import is_documentation, is_test, matcher
from assay.change.model import Change, FileChange
from assay.change.secrets import ASSIGNED, JWT, MASK, OWN_CREDENTIAL, PRIVATE_KEY, URL_PASSWORD, Secret, find_secrets
from assay.checks.check import Check, Problem, as_finding
from assay.findings.finding import Finding
from assay.settings.schema import Settings

_BODY = (
    "Anyone who can read this commit can use it, even after the line is deleted. "
    "Revoke it, and read its replacement from the environment or a secret store."
)
_MADE_UP_IN_EXAMPLES = (ASSIGNED, JWT, PRIVATE_KEY, URL_PASSWORD)
_is_sample = matcher(["example/", "examples/", "fixtures/", "*.example", "*.sample"])


def _find(change: Change, settings: Settings) -> Iterator[Finding]:
    files = [file for file in change.reviewable if any(MASK in text for text in file.added.values())]
    if not files:
        return
    if change.source_read:
        old = (decode(change.base.read(file.old_path) or b"") for file in change.reviewable)
        known = {_value(text, secret) for text in old for secret in find_secrets(text)}
        problems = (problem for file in files for problem in _new_secrets(change, file, known))
    else:
        problems = (problem for file in files for problem in _new_masks(file))
    yield from (as_finding(problem, "secrets", change) for problem in problems)


def _value(text: str, secret: Secret) -> str:
    return "".join(text[start:end] for start, end in secret.spans)


def _new_secrets(change: Change, file: FileChange, known: set[str]) -> Iterator[Problem]:
    text = decode(change.head.read(file.path) or b"")
    line_ends = [found.start() for found in re.finditer("\n", text)]
    is_example = is_test(file.path) or is_documentation(file.path) or _is_sample(file.path)
    seen: set[int] = set()
    for secret in find_secrets(text):
        lines = [bisect_left(line_ends, start) + 1 for start, _ in secret.spans]
        added = [line for line in lines if line in file.added and line not in seen]
        if added and _value(text, secret) not in known:
            doubtful = secret.doubtful or (is_example and secret.kind in _MADE_UP_IN_EXAMPLES)
            if not doubtful or secret.kind not in (ASSIGNED, JWT, URL_PASSWORD, OWN_CREDENTIAL):
                seen.update(lines)
                yield _problem(file.path, added[0], secret.kind)._replace(confidence=0.5 if doubtful else 0.9)


def _new_masks(file: FileChange) -> Iterator[Problem]:
    """Without the source, the masks in the diff are all that is left to go by."""
    moved = {text.strip() for text in file.removed.values()}
    for number, text in file.added.items():
        if MASK in text and text.strip() not in moved and MASK not in file.added.get(number - 1, ""):
            yield _problem(file.path, number, "secret")._replace(confidence=0.6 if is_test(file.path) else 0.8)


def _problem(path: str, line: int, kind: str) -> Problem:
    return Problem(path, line, "secret", f"Committed {kind}", _BODY, "critical", "security")


CHECK = Check("secrets", _find, needs_source=False)
