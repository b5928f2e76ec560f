"""The fix log that a round adds to the review document."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from assay.change.git import Git
from assay.fix.fair_check import Checked
from assay.fix.plan import FixPlan, Skip
from assay.fix.selection import fixable
from assay.mentor.files import read_if_any, save
from assay.report.locales import translate
from assay.report.markdown import render_template

_ROUND = re.compile(r"\bround\s+(\d{1,6})\b", re.IGNORECASE)
_FIXED = re.compile(r"^<!-- assay:fixed ([\w ]+)-->", re.MULTILINE)


def blocks(document: str) -> list[Token]:
    """The document's top-level Markdown tokens and their text. A heading inside a code block is not one."""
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
    save(path, f"{read_if_any(path).rstrip()}\n\n{section}".lstrip("\n"))


def reviewer_name(git: Git) -> str:
    names = (git.text("config", key, ok=(0, 1)) for key in ("github.user", "user.name"))
    return next(filter(None, names), "Reviewer")


def render_log(
    plan: FixPlan,
    document: str,
    number: int,
    reviewer: str,
    checked: Checked,
    commit: str | None = None,
    held: Sequence[str] = (),
) -> str:
    """`held` has the ids of the findings whose fixes were made but left out of the commit.

    Every finding that no round of `document` has fixed is listed, so that the log never reads as if all were done.
    """
    made = [fix.finding.id for fix in plan.fixes]
    done = {*made, *" ".join(_FIXED.findall(document)).split()}
    reason = translate(plan.review.language, "fixing.skipped.not_chosen")
    left = {finding.id: Skip(finding, reason) for finding in fixable(plan.review)}
    left |= {skip.finding.id: skip for skip in plan.skips}
    skips = [skip for id, skip in left.items() if id not in done]
    values = {"number": number, "reviewer": reviewer, "checked": checked, "commit": commit, "held": held}
    text = render_template("fix_log.md.j2", plan.review, fixes=plan.fixes, skips=skips, **values)
    return f"{text}\n<!-- assay:fixed {' '.join(made)} -->\n"
