"""Dismissing a finding of a local branch, and taking that back. Nothing here reaches a pull request."""

from collections.abc import Callable
from contextlib import suppress

from assay.branches.branch import Branch, follow_renames
from assay.branches.history import latest_findings
from assay.change.secrets import mask
from assay.errors import UsageError
from assay.findings.branch import BranchDismissal
from assay.findings.earlier import Dismissal, EarlierFinding
from assay.findings.finding import Finding
from assay.findings.ledger import recommend
from assay.findings.review import Review
from assay.prose import first_few
from assay.settings.schema import Settings
from assay.store.branches import delete_dismissal, load_branch_reviews, load_dismissals, save_dismissal
from assay.store.database import Database
from assay.store.reviews import load_review, update_review

MAX_REASON = 1_000


def dismiss(database: Database, settings: Settings, branch: Branch, name: str, reason: str) -> EarlierFinding:
    """`name` is a finding's id, or its start. Dismissing a finding again replaces the reason."""
    if not (reason := " ".join(reason.split())):
        raise UsageError("Say why with --reason. Later reviews show it beside the finding.")
    if len(reason) > MAX_REASON:
        raise UsageError(f"The reason has {len(reason):,} characters; the limit is {MAX_REASON:,}.")
    follow_renames(database, branch)
    reviews = load_branch_reviews(database, branch.key)
    known = {each.finding.id: each.finding for each, _ in latest_findings(reviews)}
    still_open = [each.finding.id for review in reviews[-1:] for each in review.findings if each.finding.is_open]
    advice = f"Open findings: {first_few(still_open, 10)}." if still_open else "Run `assay review` on it first."
    advice += " A pull request's finding is dismissed on the pull request."
    finding = _named(name, known, f"No finding of {branch.label}", advice)
    if finding.status == "fixed":
        raise UsageError(f"Finding {finding.id} is already fixed.")
    dismissal = Dismissal(how="command", role="admin", reason=mask(reason))
    save_dismissal(database, branch.key, BranchDismissal(finding=finding, dismissal=dismissal))
    dismissed = finding.dismissed(dismissal, "admin")

    def edited(each: Finding) -> Finding:
        if isinstance(each, EarlierFinding):
            return each if each.status == "fixed" else each.dismissed(dismissal, "admin")
        is_ours = each.is_live or each.is_unaccounted or each.dropped_by == "person"
        return each.dropped("person", dismissed.reason or "") if is_ours else each

    _edit_stored(database, settings, branch, finding, edited)
    return dismissed


def undo_dismissal(database: Database, settings: Settings, branch: Branch, name: str) -> EarlierFinding:
    follow_renames(database, branch)
    known = {id: each.finding for id, each in load_dismissals(database, branch.key).items()}
    advice = f"Dismissed findings: {first_few(list(known), 10)}." if known else "None is dismissed."
    finding = _named(name, known, f"No dismissed finding of {branch.label}", advice)
    delete_dismissal(database, branch.key, finding.id)

    def edited(each: Finding) -> Finding:
        if isinstance(each, EarlierFinding):
            return each.reopened("Its dismissal was taken back.") if each.is_dismissed_by_person else each
        if each.dropped_by != "person":
            return each
        if finding.unaccounted:
            return each.but(dropped_by="grounding", reason=finding.reason)
        return each.but(disposition="shown", dropped_by=None, reason=None)

    _edit_stored(database, settings, branch, finding, edited)
    return finding.reopened("Its dismissal was taken back.")


def _named(name: str, known: dict[str, EarlierFinding], nothing: str, advice: str) -> EarlierFinding:
    name = name.strip().lower()
    found = [name] if name in known else [id for id in known if name and id.startswith(name)]
    if not found:
        raise UsageError(f"{nothing} has an id that starts with {name!r}. {advice}")
    if len(found) > 1:
        raise UsageError(f"Several findings have an id that starts with {name!r}: {first_few(found, 10)}.")
    return known[found[0]]


def _edit_stored(
    database: Database, settings: Settings, branch: Branch, finding: Finding, edited: Callable[[Finding], Finding]
) -> None:
    """Bring the latest review of each view up to date, so that `assay show` and `assay fix` need no new one."""

    def updated(review: Review) -> Review:
        lists = {"findings": review.findings, "earlier": review.earlier}
        wanted = (finding.id, finding.title)
        changes = {key: tuple(edited(f) if (f.id, f.title) == wanted else f for f in lists[key]) for key in lists}
        review = review.but(**changes)
        return review.but(verdict=recommend(review, settings.confidence_floor))

    for id in {review.view: review.id for review in load_branch_reviews(database, branch.key)}.values():
        with suppress(UsageError):  # The stored review is gone.
            update_review(database, updated(load_review(database, id)))
