"""Joining a review with the findings of its pull request or branch, so that none is lost or said twice."""

from collections.abc import Collection, Mapping, Sequence
from itertools import count

from assay.change.model import Change
from assay.findings.earlier import EarlierFinding
from assay.findings.filters import SHOWN_FROM
from assay.findings.finding import Finding
from assay.findings.merge import similar_titles
from assay.findings.placement import anchor
from assay.findings.repeats import can_stand_for, find_repeats, is_doubtful
from assay.findings.review import Review
from assay.findings.severity import rank, tier

_FOUND_AGAIN = "It was found again."


def with_earlier(
    review: Review,
    earlier: Sequence[EarlierFinding],
    repeats: Mapping[str, EarlierFinding],
    certain: Collection[str] = (),
) -> Review:
    """Drop the repeats and list the earlier findings. `certain` has the ids of the repeats that a judge confirmed."""
    known = {old.id: old for old in earlier}

    def absorbed(new: Finding) -> Finding:
        if old := repeats.get(new.id):
            # One line can hold two defects, and the dismissal of one must not wave a critical other through.
            is_unsure = new.id not in certain and is_doubtful(new, old)
            is_guess = is_unsure and old.status == "wont_fix" and tier(new.severity) == 1
            known[old.id] = old if is_guess else _found_again(old, new, review.target.state)
            fate = "dismissed" if old.status == "wont_fix" else "raised"
            new = new.dropped("earlier_review", f"Already {fate} in an earlier review, as {old.id}.")
            new = new.but(repeats=old.id, unaccounted=is_guess)
        if old := _unaccounted_twin(new, earlier):
            found = old.with_status("open", _FOUND_AGAIN) if old.unaccounted else old
            known[old.id] = found.but(seen_at=review.target.state)
            new = new.dropped("earlier_review", f"Already raised in an earlier review, as {old.id}.").but(
                repeats=old.id
            )
        return new

    findings = _with_unused_ids([absorbed(finding) for finding in review.findings], known.keys())
    return review.but(findings=findings, earlier=(*review.earlier, *(old for old in known.values() if old.is_tracked)))


def catch_up(review: Review, posted: Sequence[EarlierFinding], *, own: bool = False) -> Review:
    """Take in the posted findings that the review does not know of.

    With `own`, an earlier run of this very review posted them. Those that it raises again then stay its own, so that
    the same command gives the same report.
    """
    known = {finding.id for finding in review.earlier}
    unknown = [old for old in posted if old.id not in known]
    repeats = find_repeats(review.findings, unknown, by_id=True)
    if own:
        twins = [*repeats.values(), *(_unaccounted_twin(finding, unknown) for finding in review.findings)]
        unknown = [old for old in unknown if not (old.is_open and old in twins)]
        repeats = {id: old for id, old in repeats.items() if not old.is_open}
    return with_earlier(review, unknown, repeats)


def beside_others(review: Review, others: Sequence[EarlierFinding]) -> Review:
    """Take in the findings of other reviews of the very same code, such as one with another preset.

    Those that this review restates stay its own, so that it shows them in full, with any proof that it has added.
    """
    others = [old for old in others if not any(_overturns(new, old) for new in review.findings)]
    new = {finding.id: finding for finding in review.findings}
    repeats = find_repeats(review.findings, others)
    repeats = {id: old for id, old in repeats.items() if not (old.is_open and is_doubtful(new[id], old))}
    restated = {old.id for id, old in repeats.items() if old.is_open and _weighs_as_much(new[id], old)}
    twins = (_unaccounted_twin(finding, others) for finding in review.findings)
    restated |= {old.id for old in twins if old and old.unaccounted and old.is_open}
    repeats = {id: old for id, old in repeats.items() if old.id not in restated}
    return with_earlier(review, [old for old in others if old.id not in restated], repeats)


def kept_current(old: EarlierFinding, quote: str, repeat: Finding | None, change: Change) -> EarlierFinding:
    """A remembered finding with today's code around it, and with any proof or suggestion that its `repeat` brought.

    A suggestion replaces whole lines, so it holds only while those are still `quote`.
    """
    placed = anchor(old, change)
    if old.suggestion is not None and (not old.start_line or placed.quote != quote):
        old = old.but(suggestion_status="rejected", suggestion_problem="Its lines have changed since.")
    if repeat and not is_doubtful(repeat, old):
        if repeat.evidence == "proven":
            old = old.but(evidence="proven", proof=repeat.proof)
        if repeat.quote == placed.quote == old.quote and repeat.suggestion_status in ("applies", "tested"):
            old = old.but(**repeat.model_dump(include={"suggestion", "suggestion_status", "suggestion_problem"}))
    return old.but(excerpt=placed.excerpt)


def _overturns(new: Finding, old: EarlierFinding) -> bool:
    """Only better evidence does: a judge where there was none, or a reproduction. A second opinion does not."""
    is_same = new.id == old.id and similar_titles(new.title, old.title)
    is_judged = old.evidence == "claimed" and new.judgement is not None
    return old.is_open and is_same and (is_judged or (new.dropped_by == "proof" and old.evidence != "proven"))


def _weighs_as_much(new: Finding, old: EarlierFinding) -> bool:
    keeps_proof = new.evidence == "proven" or old.evidence != "proven"
    return keeps_proof and rank(new.severity) >= rank(old.severity) and new.confidence >= SHOWN_FROM


def _found_again(old: EarlierFinding, new: Finding, head: str) -> EarlierFinding:
    """If its code was rewritten it takes the new place, or a later review would miss its old code and call it fixed."""
    if old.status == "fixed" and new.confidence >= SHOWN_FROM:
        old = old.with_status("open", _FOUND_AGAIN)
    place = (
        new.model_dump(include={"path", "side", "start_line", "end_line", "quote"}) if old.start_line is None else {}
    )
    return old.but(**place, seen_at=head) if old.is_outstanding else old


def _unaccounted_twin(new: Finding, earlier: Sequence[EarlierFinding]) -> EarlierFinding | None:
    """Without a place only words are left to go by, so those of a finding that has one must match exactly."""

    def is_twin(old: EarlierFinding) -> bool:
        if old.unaccounted:
            return similar_titles(new.title, old.title)
        stands = old.is_outstanding and old.is_tracked and old.start_line is not None
        return stands and new.dropped_by == "grounding" and new.title == old.title and can_stand_for(old, new)

    return next(filter(is_twin, earlier), None) if new.is_unaccounted else None


def _with_unused_ids(findings: Sequence[Finding], old_ids: Collection[str]) -> tuple[Finding, ...]:
    """An id follows the code, so a new finding can have the id of an earlier one on the same line."""
    taken, renamed = {*old_ids, *(finding.id for finding in findings)}, {}
    for finding in findings:
        if (finding.is_live or finding.is_unaccounted) and finding.id in old_ids:
            stem = finding.id.partition("-")[0]
            renamed[finding.id] = next(name for number in count(2) if (name := f"{stem}-{number}") not in taken)
            taken.add(renamed[finding.id])
    return tuple(
        each.but(id=renamed.get(each.id, each.id), merged_into=renamed.get(each.merged_into or "", each.merged_into))
        for each in findings
    )
