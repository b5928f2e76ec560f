"""The rules for building on earlier reviews, which pull requests and local branches share."""

from collections.abc import Mapping, Sequence

from assay.change.globs import matcher
from assay.change.interdiff import FileOutline, new_since
from assay.change.model import Change, FileChange
from assay.findings.earlier import Dismissal, EarlierFinding
from assay.findings.filters import Policy, apply_policy
from assay.report.locales import translate
from assay.settings.schema import Settings


def with_dismissal(finding: EarlierFinding, dismissal: Dismissal | None, settings: Settings) -> EarlierFinding:
    """The status that today's settings and a person's `dismissal`, if it has one, give the finding."""
    if finding.status == "fixed" or not finding.is_tracked:
        return finding
    policy = Policy(settings.severity_threshold, None, settings.path_rules, settings.suppressions)
    is_filtered = apply_policy(finding, policy).dropped_by in ("threshold", "suppression")
    if is_filtered or matcher(settings.exclude)(finding.path or ""):
        return finding.dismissed(Dismissal(how="settings", by="the settings", role="admin"), "admin")
    if dismissal:
        return finding.dismissed(dismissal, settings.who_may_dismiss)
    return finding if finding.is_open else finding.reopened("Nobody dismisses it any more.")


def left_to_read(
    before: Mapping[str, FileOutline], change: Change, earlier: Sequence[EarlierFinding]
) -> tuple[FileChange, ...] | None:
    """What is new since a complete review of the change as it was `before`. None means all of it."""
    new = new_since(before, change)
    # Nobody knows which lines an unplaced finding is about, so its file is read whole once it changes.
    unplaced = {finding.path for finding in earlier if finding.unaccounted and finding.is_open}
    return new and tuple(change.by_path[file.path] if file.path in unplaced else file for file in new)


def note_on_reading(unreviewed: tuple[FileChange, ...] | None, since: str, settings: Settings) -> str:
    key = "all_again" if unreviewed is None else "only_new" if unreviewed else "nothing_new"
    return translate(settings.output_language, f"earlier.{key}", commit=since)
