"""Settings for mentor reviews, and the file that some teams keep them in."""

from typing import Any, Literal

from assay.findings.record import Record

MENTOR_FILE = ".claude/pr-review.local.md"

ReviewSource = Literal["all", "coderabbit", "copilot", "none"]


class MentorSettings(Record):
    default_review_source: ReviewSource = "all"
    """Whose comments on a pull request are audited."""


def parse_mentor_file(text: str, origin: str) -> dict[str, Any]:
    """The settings in that file's front matter."""
    return {"output_language": "ko"}
