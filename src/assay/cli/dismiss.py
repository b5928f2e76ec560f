"""`assay dismiss`."""

from pathlib import Path

from assay.cli.options import Config, RepoPath, TextOrJson, own_settings


def dismiss(
    id: str,
    /,
    *,
    reason: str = "",
    undo: bool = False,
    branch: str | None = None,
    repo_path: RepoPath = None,
    format: TextOrJson = "text",
    config: Config = None,
) -> None:
    """Dismiss a finding of a local branch, so that it no longer counts. No pull request is touched.

    Args:
        id: The finding's id, or its start.
        reason: Why it will not be fixed. Later reviews show this.
        undo: Take the dismissal back.
        branch: The branch, if not the one that is checked out.
        format: How to print the result.
    """
    from assay.branches import dismiss as dismissals
    from assay.branches.branch import find_branch
    from assay.change.git import Git
    from assay.cli import output
    from assay.errors import UsageError
    from assay.report.plain import one_line
    from assay.store.database import Database

    if undo and reason:
        raise UsageError("--undo takes no --reason.")
    settings, found = own_settings(config), find_branch(Git.discover(repo_path or Path()), branch)
    with Database(settings.database_url) as database:
        if undo:
            finding = dismissals.undo_dismissal(database, settings, found, id)
        else:
            finding = dismissals.dismiss(database, settings, found, id, reason)
    if format == "json":
        output.print_json(finding.model_dump(mode="json"))
        return
    print(one_line(f"{'Reopened' if undo else 'Dismissed'} {finding.id} on {found.label}: {finding.title}"))
    if not undo:
        print(f"To take that back, run `assay dismiss {finding.id} --undo`.")
