"""From any target to the job of reviewing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from assay.change.git import Git
from assay.errors import UsageError
from assay.forge.references import Reference, parse_reference, parse_remote
from assay.pipeline.job import Job, Progress
from assay.pipeline.local import open_local_job
from assay.settings.load import Overrides, load_settings
from assay.settings.presets import load_preset

if TYPE_CHECKING:
    from assay.forge.protocol import Forge, PullDetails

_SHORTEST_COMMIT_ID = 7


class Opened(NamedTuple):
    job: Job
    forge: "Forge | None" = None
    details: "PullDetails | None" = None


@contextmanager
def open_job(
    target: str | None,
    folder: Path,
    overrides: Overrides,
    *,
    base_branch: str | None = None,
    staged: bool = False,
    needs_pull: bool = False,
    posting: bool = False,
    fresh: bool = False,
    progress: Progress = lambda status: None,
) -> Iterator[Opened]:
    """With `needs_pull` and no target, the current branch's pull request. The forge is read-only unless `posting`."""
    needs_pull = needs_pull or (not (target or base_branch or staged) and _means_branch_pull(folder, overrides))
    reference = _pull_reference(target, folder) if target else None
    if not (reference or needs_pull):
        with open_local_job(target, folder, overrides, base_branch, staged=staged) as job:
            yield Opened(replace(job, fresh=fresh))
        return
    if target and not reference:
        raise UsageError(f"This needs a pull request, and {target!r} is not one. Give its number or its address.")
    if base_branch or staged:
        raise UsageError("--base and --staged do not go with a pull request.")
    from assay.pulls.discussion import with_comments
    from assay.pulls.load import open_pull_job  # A local review has no use for an HTTP client.

    with open_pull_job(reference, folder, overrides, posting=posting, fresh=fresh, progress=progress) as opened:
        yield Opened(with_comments(*opened), *opened[1:])


def _means_branch_pull(folder: Path, overrides: Overrides) -> bool:
    """Whether a review with no target is of the branch's pull request. A clone with no forge has none."""
    if not load_preset(load_settings(overrides).settings.preset).prefers_pull:
        return False
    from assay.forge.connect import remote_urls  # A local review has no use for an HTTP client.

    return any(remote and remote[0] for remote in map(parse_remote, remote_urls(Git.discover(folder))))


def _pull_reference(target: str, folder: Path) -> Reference | None:
    is_commit = target.isdigit() and len(target) >= _SHORTEST_COMMIT_ID and Git.discover(folder).commit(target)
    return None if is_commit else parse_reference(target)
