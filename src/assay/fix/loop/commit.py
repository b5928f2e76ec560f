"""One commit of every round's fixes, without the user's own work."""

from assay.change.git import Git
from assay.findings.review import Review
from assay.fix import commits
from assay.fix.apply import commit_message
from assay.fix.commits import Entry
from assay.fix.loop.journal import Standing


def commit_fixes(git: Git, review: Review, standing: Standing) -> str | None:
    """None if any edit rests on uncommitted work. The fixes were verified together, so none is committed alone."""
    in_commit: dict[str, Entry] = {}
    in_index: dict[str, Entry] = {}
    for rewrite in standing.rewrites:
        path = rewrite.path
        if rewrite.before is None:
            in_commit[path] = in_index[path] = commits.new_file(git, path, rewrite.after.encode())
            continue
        before, after = (commits.store(git, path, text.encode()) for text in (rewrite.before, rewrite.after))
        for entries, current in ((in_commit, commits.committed), (in_index, commits.staged)):
            if not (entry := commits.carried_over(git, before, after, entries.get(path) or current(git, path))):
                return None
            entries[path] = entry
    fixed = [each.finding for each in standing.tracked if each.state != "left"]
    parent = git.text("rev-parse", "HEAD")
    commit = commits.build_commit(git, parent, in_commit, commit_message(git, review, fixed))
    commits.advance(git, parent, commit, in_index)
    return commit
