"""The fix log that a round adds to the review document."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from assay.mentor.files import save
from assay.mentor.fixing.planning import Plan
from assay.report.templating import render_template
from assay.settings.loading import read_user_file

_ROUND = re.compile(r"\bround\s+(\d{1,6})\b", re.IGNORECASE)


def read_document(path: Path) -> str:
    return read_user_file(path) if path.exists() else ""


def blocks(document: str) -> list[Token]:
    """The top level of the document. What a quoted piece of code holds is not among them."""
    return [
        token for token in MarkdownIt().disable("inline").parse(document) if token.level == 0 or token.type == "inline"
    ]


def next_round_number(document: str) -> int:
    numbers = [0]
    for opening, words in pairwise(blocks(document)):
        found = _ROUND.search(words.content) if opening.type == "heading_open" else None
        # The titles of the change and of its findings are headings too, and may mention any round.
        if found and (opening.tag == "h2" or not re.search(r"\w", words.content[: found.start()])):
            numbers.append(int(found[1]))
    return max(numbers) + 1


def append(path: Path, section: str) -> None:
    save(path, f"{read_document(path).rstrip()}\n\n{section}".lstrip("\n"))


def render_log(
    plan: Plan, number: int, reviewer: str, command: str | None, commit: str | None = None, held: Sequence[str] = ()
) -> str:
    """`held` has the ids of the findings whose fixes were made but left out of the commit."""
    values = {"number": number, "reviewer": reviewer, "command": command, "commit": commit, "held": held}
    return render_template("fix_log.md.j2", plan.review, fixes=plan.fixes, skips=plan.skips, **values)
