"""`assay forget`."""

from pathlib import Path

from assay.cli.options import Config, RepoPath, own_settings


def forget(branch: str | None = None, /, *, repo_path: RepoPath = None, config: Config = None) -> None:
    """Make a local branch forget its earlier findings and dismissals. Stored reviews and answers are kept.

    Args:
        branch: The branch, if not the one that is checked out.
    """
    from assay.branches.branch import find_branch, follow_renames
    from assay.change.git import Git
    from assay.report.plain import one_line
    from assay.store.branches import forget_branch
    from assay.store.database import Database

    found = find_branch(Git.discover(repo_path or Path()), branch)
    with Database(own_settings(config).database_url) as database:
        follow_renames(database, found)
        had_memory = forget_branch(database, found.key)
    forgotten = f"Forgot the findings and dismissals of {found.label}. Its next review starts anew."
    print(one_line(forgotten if had_memory else f"Nothing is remembered of {found.label}."))
