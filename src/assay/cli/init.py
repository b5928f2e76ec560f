"""`assay init`."""

from pathlib import Path

from assay.cli.options import RepoPath


def init(*, repo_path: RepoPath = None) -> int:
    """Write a starter `.assay.toml`. An existing one is left alone."""
    from importlib.resources import files

    from assay.change.git import Git
    from assay.errors import UsageError
    from assay.settings.loading import REPOSITORY_FILE

    path = Git.discover(repo_path or Path()).folder / REPOSITORY_FILE
    try:
        with path.open("xb") as file:
            file.write(files("assay.settings").joinpath("starter.toml").read_bytes())
    except FileExistsError:
        print(f"{path} exists already, and was left alone.")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    else:
        print(f"Wrote {path}. Next: `assay doctor`, then `assay review`.")
    return 0
