"""`assay history`."""

from assay.cli.options import Config, RepoPath, TextOrJson


def history(login: str, /, *, repo_path: RepoPath = None, format: TextOrJson = "text", config: Config = None) -> None:
    """Show what mentor reviews have found in one author's work.

    Args:
        login: The author's login.
        format: `text` prints the profile, with its hand-written notes.
    """
    from assay.change.git import Git
    from assay.cli import output
    from assay.errors import UsageError
    from assay.mentor.profiles import Profile, profile_path
    from assay.pipeline.user_input import checked_login
    from assay.report.plain import printable
    from assay.settings.load import Overrides, read_user_file
    from assay.settings.repository import find_repository

    folder, _ = find_repository(repo_path, Overrides(config_file=config))
    path = profile_path(Git.discover(folder).folder, checked_login(login))
    if not path.is_file():
        known = ", ".join(sorted(other.stem for other in path.parent.glob("*.md")))
        advice = f"There are profiles of: {known}." if known else "`assay review --preset mentor` starts one."
        raise UsageError(f"There is no profile of {path.stem} in {path.parent}. {advice}")
    profile = Profile(path.stem, read_user_file(path))
    if format == "text":
        print(printable(profile.body))
        return
    output.print_json(
        {
            "login": path.stem,
            "review_count": profile.review_count,
            "strengths": profile.strengths,
            "watch_areas": profile.watch_areas,
            "reviews": [review._asdict() for review in profile.reviews],
            "categories": {topic: [entry._asdict() for entry in found] for topic, found in profile.topics.items()},
        }
    )
