"""`assay fix`: make the planned edits, check them, commit them and log them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from assay.change.git import Git
from assay.errors import UsageError
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.fix import commits, log
from assay.fix.check_command import check_command
from assay.fix.commit_style import TICKET
from assay.fix.commits import Pending
from assay.fix.fair_check import Checked, checked_edits
from assay.fix.plan import Consent, Fix, FixPlan
from assay.mentor.document import document_path, write_document
from assay.mentor.files import read_if_any
from assay.report.plain import one_line
from assay.settings.schema import Settings


class FixResult(NamedTuple):
    commit: str | None = None
    held: tuple[str, ...] = ()
    """The ids of findings left uncommitted, as their fixes touch the user's own lines or the check already failed."""
    checked: Checked = Checked()
    document: Path | None = None


def apply_fixes(git: Git, plan: FixPlan, settings: Settings, consent: Consent) -> FixResult:
    if not plan.fixes:
        return FixResult()
    parent, review = git.commit("HEAD"), plan.review
    if not parent:
        raise UsageError("This repository has no commit yet. Make one first.")
    document = document_path(review, git.folder) if review.mentoring else None
    so_far = read_if_any(document) if document else ""
    command = check_command(git.folder, settings, plan.contents(plan.fixes))
    consent.to_run(command)
    commit, separable = None, list[Fix]()
    with checked_edits(git, plan, command) as checked:
        if not checked.problem:
            separable, files = _separable(git, plan)
        if separable:
            message = commit_message(git, review, [fix.finding for fix in separable])
            commit = commits.commit_pending(git, parent, files, message)
    held = tuple(fix.finding.id for fix in plan.fixes if fix not in separable)
    if not (document and plan.fixes):
        return FixResult(commit, held, checked)
    if not document.exists():
        write_document(review, document)
    number, reviewer = log.next_round_number(so_far), log.reviewer_name(git)
    on_own_work = () if checked.problem else held
    log.append(document, log.render_log(plan, so_far, number, reviewer, checked, commit, on_own_work))
    return FixResult(commit, held, checked, document)


def _separable(git: Git, plan: FixPlan) -> tuple[list[Fix], dict[str, Pending]]:
    """The fixes that can be told apart from the user's own edits, and what they make of their files."""
    fixes: list[Fix] = []
    files: dict[str, Pending] = {}
    for fix in plan.fixes:
        contents, own, edited = plan.contents([*fixes, fix]), plan.contents([fix]), {}
        for path in own:
            pending = commits.with_edit(git, path, plan.originals.get(path), contents[path])
            was = files[path].in_commit if path in files else commits.committed(git, path)
            # A fix that only takes back uncommitted lines leaves nothing to commit.
            if pending and pending.in_commit != was:
                edited[path] = pending
        if len(edited) == len(own):
            fixes.append(fix)
            files |= edited
    return fixes, files


def commit_message(git: Git, review: Review, findings: Sequence[Finding]) -> str:
    named = TICKET.search(f"{git.branch() or ''} {review.target.title}")
    ticket = (review.mentoring and review.mentoring.ticket) or (named and named[0])
    # Places only: a model's title could close an issue, mention someone or switch CI off.
    places = "\n".join(f"- {one_line(finding.location)}" for finding in findings)
    return f"{commits.subject_for(git, 'fix', ticket)}\n\n{places}"
