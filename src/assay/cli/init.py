"""`assay init`."""

from pathlib import Path

from assay.cli.options import RepoPath
from assay.errors import UsageError

_PACKAGE = Path(__file__).parents[1]


def init(*, repo_path: RepoPath = None, skill: bool = False, skills_folder: Path = Path(".claude/skills")) -> None:
    """Write a starter `.assay.toml`. A file that exists is left alone.

    Args:
        skill: Also install the skill with which a coding agent runs reviews.
        skills_folder: Where your agent looks for skills.
    """
    from assay.change.git import Git
    from assay.settings.load import REPOSITORY_FILE

    root = Git.discover(repo_path or Path()).folder
    _copy(_PACKAGE / "settings" / "starter.toml", root / REPOSITORY_FILE)
    if skill:
        _copy(_PACKAGE / "mcp" / "skill" / "SKILL.md", root / skills_folder.expanduser() / "assay-review" / "SKILL.md")
    print("Next: `assay doctor`, then `assay review`.")


def _copy(source: Path, path: Path) -> None:
    if path.exists() or path.is_symlink():
        print(f"{path} exists already, and was left alone.")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    print(f"Wrote {path}.")
