"""What a branch's memory means for its next review: what was raised before, and what is left to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from assay.branches.branch import Branch, follow_renames
from assay.branches.history import CurrentChange
from assay.change.interdiff import outline
from assay.change.model import Change, FileChange
from assay.findings.branch import BranchDismissal, BranchReview, Remembered, View
from assay.findings.earlier import EarlierFinding
from assay.findings.merge import similar_titles
from assay.findings.repeats import code_is_gone
from assay.findings.severity import tier
from assay.pipeline.fingerprint import Fingerprint
from assay.pipeline.job import Recalled
from assay.pipeline.recall import left_to_read, note_on_reading, with_dismissal
from assay.pipeline.request import Request
from assay.settings.schema import Settings
from assay.store.branches import load_branch_reviews, load_dismissals
from assay.store.database import Database


@dataclass(frozen=True)
class Recall:
    request: Request
    settings: Settings
    branch: Branch
    view: View

    def __call__(self, change: Change, fingerprint: Fingerprint) -> Recalled:
        if not (change.files or self.request.after_fixes):  # Work that is merely stashed has not been fixed.
            return Recalled()
        with Database(self.settings.database_url) as database:
            follow_renames(database, self.branch)
            reviews = load_branch_reviews(database, self.branch.key)
            dismissals = load_dismissals(database, self.branch.key)
        now = BranchReview(
            branch=self.branch.key,
            view=self.view,
            base_tree=change.base.id,
            head_tree=change.head.id,
            head=change.head_sha,
            outline=outline(change),
        )
        current_change = CurrentChange(change, now, is_detached=not self.branch.name)
        ours = [review for review in reviews if current_change.continues(review)]
        # Reviews of the very same code do not build on each other, so that each asks the same tasks when run again.
        same = list(takewhile(lambda review: review.state == now.state, reversed(ours)))[::-1]
        past = ours[: len(ours) - len(same)]
        before = current_change.findings(reviews[: reviews.index(same[0])] if same else reviews)
        again = same[-1] if same and same[-1].fingerprint == fingerprint.whole and not self.request.fresh else None
        since = current_change.findings([review for review in reviews if review is not again])
        # What the last run of this very review raised, it will raise again, unless that was dismissed meanwhile.
        since |= {
            id: each for id, each in current_change.findings([again] if again else []).items() if id in dismissals
        }
        fixed_meanwhile = _fixed_by([review for review in same if review.fingerprint != fingerprint.whole])
        for id in before.keys() & since.keys():
            was_fixed, is_fixed = _is_fixed(before[id]), _is_fixed(since[id])
            if (was_fixed and not is_fixed) or (is_fixed and id in fixed_meanwhile):
                before[id] = since[id]

        earlier = self._with_dismissals(before, dismissals)
        beside = self._with_dismissals({id: each for id, each in since.items() if id not in before}, dismissals)
        unreviewed, notes = self._unreviewed(change, fingerprint, past, earlier)
        return Recalled(
            earlier=tuple(earlier),
            alongside=tuple(old for old in beside if old.is_open or old.is_dismissed_by_person),
            unreviewed=unreviewed,
            builds_on=past[-1].id if past else None,
            notes=notes,
            memory=now.but(findings=tuple((since | before).values())),
        )

    def _with_dismissals(
        self, known: Mapping[str, Remembered], dismissals: Mapping[str, BranchDismissal]
    ) -> list[EarlierFinding]:
        def current(finding: EarlierFinding) -> EarlierFinding:
            # An id follows the code, so another defect on the same line can have it.
            given = dismissals.get(finding.id)
            is_same = given and similar_titles(given.finding.title, finding.title)
            covers = given and is_same and tier(finding.severity) >= tier(given.finding.severity)
            return with_dismissal(finding, given.dismissal if given and covers else None, self.settings)

        return [current(each.finding) for each in known.values()]

    def _unreviewed(
        self, change: Change, fingerprint: Fingerprint, past: Sequence[BranchReview], earlier: Sequence[EarlierFinding]
    ) -> tuple[tuple[FileChange, ...] | None, tuple[str, ...]]:
        """What is left to read, and a note that says so."""
        complete = self._last_complete(past, fingerprint.method)
        if not complete or self.request.fresh or self.request.whole_change:
            return None, ()
        unreviewed = left_to_read(complete.outline, change, earlier)
        # Only a reading settles a model's finding, so one is due if that review did not leave the finding as it is.
        ruled_on = {each.finding.id for each in complete.findings if not _is_fixed(each)}
        opinions = (old for old in earlier if old.is_open and old.evidence != "checked")
        if not unreviewed and any(code_is_gone(old) or old.id not in ruled_on for old in opinions):
            unreviewed = None
        return unreviewed, (note_on_reading(unreviewed, complete.id, self.settings),)

    def _last_complete(self, past: Sequence[BranchReview], method: str) -> BranchReview | None:
        """A fix that was taken back needs no new reading here, since its finding is opened again."""
        fitting = (each for each in reversed(past) if (each.basis, each.model) == (method, self.settings.model))
        return next((each for each in fitting if each.is_complete), None)


def _is_fixed(known: Remembered) -> bool:
    return known.finding.status == "fixed"


def _fixed_by(reviews: Sequence[BranchReview]) -> set[str]:
    return {
        each.finding.id for review in reviews for each in review.findings if _is_fixed(each) and each.finding.changed
    }
