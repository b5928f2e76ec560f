"""The code that a finding is about, and its suggestion as a diff."""

import difflib

from assay.change.diff import split_lines
from assay.findings.error_message import error_offset
from assay.findings.finding import Finding
from assay.findings.proof import Proof
from assay.findings.suggestion_flaws import find_flaw


def marked_lines(finding: Finding) -> range:
    start = finding.start_line or 0
    return range(start, max(start, finding.end_line or 0) + 1) if start else range(0)


def suggestion_diff(finding: Finding) -> list[str]:
    """Each line starts with `-`, `+` or a space."""
    old, new = split_lines(finding.quote), split_lines(finding.suggestion or "")
    lines = []
    for action, old_from, old_to, new_from, new_to in difflib.SequenceMatcher(None, old, new).get_opcodes():
        lines += [(" " if action == "equal" else "-") + line for line in old[old_from:old_to]]
        if action != "equal":
            lines += ["+" + line for line in new[new_from:new_to]]
    return lines


def transcript(proof: Proof) -> str:
    return f"$ {proof.command}\n{proof.output}" if proof.command else proof.output


def short_transcript(proof: Proof, limit: int) -> list[str]:
    """The command and `limit` lines of output: from the error's message on, or else the last ones."""
    lines = split_lines(transcript(proof))
    if len(lines) <= limit + 2:
        return lines
    start = error_offset(proof.output)
    if start is None:
        return [lines[0], "…", *lines[-limit:]]
    error = [line for line in split_lines(proof.output[start:]) if line.strip()]
    before = [lines[0]] if proof.command else []
    return [*before, *(["…"] if start else []), *error[:limit], *(["…"] if error[limit:] else [])]


def can_apply(finding: Finding) -> bool:
    """Whether the suggestion may be offered as one click."""
    if finding.suggestion is None or finding.side != "RIGHT" or not finding.start_line:
        return False
    # A stored review may have been vetted by a version that knew fewer flaws.
    vetted = finding.suggestion_status in ("applies", "tested")
    return vetted and not find_flaw(finding.path or "", finding.quote, finding.suggestion)
