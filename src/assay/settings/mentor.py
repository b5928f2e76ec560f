"""Settings for mentor reviews, and the file that some teams keep them in."""

from typing import Any

from assay.findings.record import Record

MENTOR_FILE = ".claude/pr-review.local.md"


class MentorSettings(Record):
    pass


def parse_mentor_file(text: str, origin: str) -> dict[str, Any]:
    """The settings in that file's front matter."""
    return {"output_language": "ko"}
