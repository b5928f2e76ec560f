"""One commit of every round's fixes, without the user's own work."""

from collections.abc import Iterator

from assay.change.git import Git
from assay.context.languages import is_test
from assay.findings.review import Review
from assay.fix import commits
from assay.fix.apply import commit_message
from assay.fix.commits import Entry, Pending
from assay.fix.loop.journal import LoopState, Rewrite


def reasons_not_to_commit(review: Review, state: LoopState) -> Iterator[str]:
    """The fixes were judged together, so a doubt about one holds back all."""
    if review.coverage.status in ("partial", "failed"):
        yield "the review of the fixes is not complete"
    for each in state.tracked:
        if each.state == "left" and each.paths:
            yield f"an edit that did not fix {each.finding.id} is still in {', '.join(each.paths)}"
    for path in sorted({each.path for each in state.rewrites if _may_weaken_a_test(each, state)}):
        yield f"a fix may have weakened the tests in {path}"


def _may_weaken_a_test(rewrite: Rewrite, state: LoopState) -> bool:
    """Even an added line can switch a test off, so only the fix of a finding in that very file is trusted."""
    if rewrite.before is None or not is_test(rewrite.path):
        return False
    edited_for = {each.finding.path for each in state.tracked if rewrite.path in each.paths}
    before, after = (sum(bool(line.strip()) for line in text.splitlines()) for text in (rewrite.before, rewrite.after))
    return edited_for != {rewrite.path} or after < before


def commit_fixes(git: Git, review: Review, state: LoopState) -> str | None:
    """None if any edit rests on uncommitted work, or was edited since. The fixes were verified together."""
    files: dict[str, Pending] = {}
    for each in state.rewrites:
        before = None if each.before is None else each.before.encode()
        if not (pending := commits.with_edit(git, each.path, before, each.after.encode(), files.get(each.path))):
            return None
        files[each.path] = pending
    in_commit = {path: pending.in_commit for path, pending in files.items()}
    # A fix that only takes back uncommitted lines leaves nothing to commit.
    has_fix = any(commits.committed(git, path) not in (None, entry) for path, entry in in_commit.items())
    if not has_fix or not all(_is_in_file(git, path, entry) for path, entry in in_commit.items()):
        return None
    fixed = [each.finding for each in state.tracked if each.state != "left"]
    return commits.commit_pending(git, git.text("rev-parse", "HEAD"), files, commit_message(git, review, fixed))


def _is_in_file(git: Git, path: str, entry: Entry) -> bool:
    """Whether the file, which is what was verified, still has all that the commit would change in it."""
    if not (file := git.folder / path).is_file():
        return False
    now, old = entry._replace(blob=commits.store(git, path, file.read_bytes())), commits.committed(git, path)
    return now == (commits.carried_over(git, old.blob, entry.blob, now) if old else entry)
