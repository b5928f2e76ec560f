"""A review that is ready to post, in terms that every forge shares."""

from typing import NamedTuple

from assay.change.diff import Side
from assay.findings.review import Verdict


class InlineComment(NamedTuple):
    path: str
    side: Side
    lines: range
    body: str


class ReviewDraft(NamedTuple):
    commit: str
    verdict: Verdict
    body: str
    comments: tuple[InlineComment, ...] = ()
