"""`assay learn`."""

from pathlib import Path

from assay.cli.options import Config, RepoPath


def learn(*, repo_path: RepoPath = None, min_count: int = 1, config: Config = None) -> None:
    """Propose suppressions and conventions from dismissed findings, as a diff to `.assay.toml`. It changes nothing.

    Args:
        min_count: How often a point must have been dismissed.
    """
    from assay.change.git import Git
    from assay.change.tree import MemoryTree
    from assay.cli import output
    from assay.evaluation.learn import as_patch, dismissals, propose
    from assay.forge.connect import remote_urls
    from assay.forge.references import parse_remote
    from assay.settings.load import REPOSITORY_FILE, Overrides, load_settings, read_user_file
    from assay.store.database import Database
    from assay.store.reviews import list_reviews

    git = Git.discover(repo_path or Path())
    path = git.folder / REPOSITORY_FILE
    text = read_user_file(path) if path.exists() else ""
    settings = load_settings(Overrides(config_file=config), MemoryTree({REPOSITORY_FILE: text.encode()})).settings
    names = {remote[1].lower() for remote in map(parse_remote, remote_urls(git)) if remote}
    with Database(settings.database_url) as database:
        reviews = [r for r in list_reviews(database) if r.target.pull and r.target.pull.repository.lower() in names]
    dismissed = dismissals(reviews)
    proposed = propose(text, settings, dismissed, min_count)
    if proposed == text:
        output.say(f"Nothing to propose from {len(dismissed)} dismissed finding(s) in {len(reviews)} stored review(s).")
        return
    print(as_patch(REPOSITORY_FILE, path.read_bytes().decode() if path.exists() else None, proposed), end="")
    output.say("To take it: assay learn | git apply. It takes effect once it is on the base branch.")
