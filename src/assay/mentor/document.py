"""The review document. A new review replaces the top part; what was appended below it stays."""

import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from assay.findings.record import digest
from assay.findings.review import Review
from assay.mentor.files import REVIEWS_FOLDER, plain_file, read_if_any, save
from assay.report.markdown import render_template

_END = re.compile(r"^<!-- assay:review-end (\w+) ?(\w*)[^\n]*-->[ \t]*$\n?", re.MULTILINE | re.IGNORECASE)
_DEPTH = {"partial": 1, "complete": 2}
_FIRST_ROUND = re.compile(
    r"^(#{1,6} [^\n]*\bRound \d|<!-- *round_(meta|decisions):start)", re.MULTILINE | re.IGNORECASE
)


def ticket_of(review: Review) -> str:
    """Name the change by its ticket, pull request, branch or commit, in a form that is safe as a file's name."""
    target = review.target
    names = (review.mentoring and review.mentoring.ticket, target.pull and f"PR-{target.pull.number}", target.branch)
    return next(filter(None, (_file_name(name) for name in names if name)), target.head[:7])


def document_path(review: Review, checkout: Path) -> Path:
    suffix = "-quick" if review.mentoring and review.mentoring.quick else ""
    return plain_file(checkout, f"{REVIEWS_FOLDER}/{ticket_of(review)}-review{suffix}.md")


def write_document(
    review: Review, path: Path, recurring: Mapping[str, str] | None = None, strengths: str = ""
) -> Path | None:
    """`recurring` names the topic of each finding, by id, that the author has met before.

    If the part that is replaced held someone's own text, or a fuller review, returns a copy of the old file.
    """
    old, coverage = read_if_any(path), review.coverage.status
    appended, is_ours = _split_appended(old)
    copy = None
    if not is_ours or _had_fuller_coverage(old, coverage):
        copy = next(name for n in count(1) if not (name := path.with_name(f"{path.name}.{n}.bak")).exists())
        save(copy, old)
    top = render_template("mentor.md.j2", review, recurring=recurring or {}, strengths=strengths)
    end = f"<!-- assay:review-end {_fingerprint(top)} {coverage} (a new review keeps what follows) -->"
    save(path, f"{top}\n{end}\n{appended}")
    return copy


def _split_appended(document: str) -> tuple[str, bool]:
    """Return the text that follows the review, and whether the review is still as Assay wrote it."""
    ends = list(_END.finditer(document))
    if intact := next((end for end in ends if _fingerprint(document[: end.start()]) == end[1].lower()), None):
        return document[intact.end() :], True
    if ends:
        return document[ends[0].end() :], False
    first_round = _FIRST_ROUND.search(document)
    start = first_round.start() if first_round else len(document)
    return ("\n" + document[start:] if first_round else ""), not document[:start].strip()


def _had_fuller_coverage(document: str, coverage: str) -> bool:
    end = _END.search(document)
    return end is not None and _DEPTH.get(end[2].lower(), 0) > _DEPTH.get(coverage, 0)


def _file_name(untrusted: str) -> str:
    return re.sub(r"[^\w.-]+|\.{2,}", "-", untrusted)[:60].strip(".-")


def _fingerprint(text: str) -> str:
    return digest(text.lower().split())
