"""What to fix: the review of the code that is checked out, its settings and its findings."""

from collections.abc import Iterable
from contextlib import closing

from assay.change.git import Git
from assay.change.tree import GitTree, Objects
from assay.errors import UsageError
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.fix.commits import contains
from assay.report.plain import clip
from assay.settings.load import Loaded, Overrides, load_settings
from assay.store.database import Database
from assay.store.reviews import list_reviews, load_review

_RECENT_REVIEWS = 50


def review_to_fix(database: Database, git: Git, id: str | None) -> Review:
    candidates = [load_review(database, id)] if id else list_reviews(database, limit=_RECENT_REVIEWS)
    # HEAD also contains the commits of the branches that this one was cut from.
    branch = git.branch()
    own_first = sorted(candidates, key=lambda review: bool(review.target.tree and review.target.branch != branch))
    if review := next((review for review in own_first if _is_checked_out(git, review)), None):
        return review
    if not id:
        raise UsageError(f"No recent review is of what is checked out in {git.folder}. Run `assay review` there.")
    target = candidates[0].target
    raise UsageError(f"{git.folder} does not have the reviewed code. Check out {target.branch or target.head[:7]}.")


def settings_for(git: Git, base: str, overrides: Overrides) -> Loaded:
    """As for a review: tracked settings come from the base, so a change cannot lift its own exclusions."""
    if not git.commit(base):
        return load_settings(overrides, None, git.folder)
    with closing(Objects(git)) as objects:
        return load_settings(overrides, GitTree(objects, base), git.folder)


def fixable(review: Review) -> list[Finding]:
    """The issues that stand, and other reviewers' comments that the audit upheld."""
    upheld = (finding for finding in review.audited if finding.audit and finding.audit.outcome == "actionable")
    return [*(finding for finding in review.standing if finding.kind == "issue"), *(f for f in upheld if f.is_live)]


def named_findings(review: Review, names: Iterable[str]) -> list[Finding]:
    """The findings that these ids, starts of ids or handles name. Names may be separated by commas."""
    chosen = {}
    # An earlier finding that is still open stands in for its dropped repeat, which can have the same id.
    findings = {finding.id: finding for finding in (*review.findings, *review.standing)}.values()
    for name in (part.strip().lower() for given in names for part in given.split(",") if part.strip()):
        exact = [finding for finding in findings if name in (finding.id, (finding.handle or "").lower())]
        found = exact or [finding for finding in findings if finding.id.startswith(name)]
        if len(found) != 1:
            known = clip(", ".join(finding.id for finding in found or fixable(review)), 300) or "none"
            raise UsageError(f"{name!r} does not name one finding of review {review.id}. Choose from: {known}.")
        chosen[found[0].id] = found[0]
    return list(chosen.values())


def _is_checked_out(git: Git, review: Review) -> bool:
    """Whether HEAD contains the reviewed commit or, as after an amend or a rebase, is on the reviewed branch."""
    target = review.target
    is_same_branch = target.branch and (target.checkout, target.branch) == (str(git.folder), git.branch())
    # A fork's branch can share its name with any of ours.
    return bool(is_same_branch and not target.pull) or contains(git, target.head)
