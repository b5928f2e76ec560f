"""Applying the base branch's `[select]` rules to a pull request, without a clone."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from assay.change.tree import MemoryTree
from assay.errors import UsageError
from assay.forge.protocol import PullDetails, PullReader, suppress_permanent_error
from assay.settings.load import REPOSITORY_FILE, Overrides, load_settings
from assay.settings.packages import package_files_above
from assay.settings.schema import Settings
from assay.settings.selection import Candidate, LeftOut, left_out_by


class BaseSettings:
    """The settings as the base branch has them now. Each file is read once, when it is first needed."""

    def __init__(self, forge: PullReader, details: PullDetails, overrides: Overrides) -> None:
        tip = details.pull.base_branch or details.base_sha
        self._read: Callable[[str], bytes | None] = cache(lambda name: forge.read_file(name, tip))
        self._overrides = overrides

    def load(self, paths: Iterable[str] = ()) -> Settings:
        """With those of the packages that hold `paths`. Raises `UsageError` if they are broken."""
        names = (REPOSITORY_FILE, *package_files_above(paths))
        tracked = {name: content for name in names if (content := self._read(name)) is not None}
        return load_settings(self._overrides, MemoryTree(tracked)).settings


def find_left_out(forge: PullReader, details: PullDetails, base: BaseSettings) -> LeftOut | None:
    """Settings that cannot be used leave nothing out. The review then fails, and says what is wrong with them."""
    with suppress(UsageError), suppress_permanent_error():
        rules = base.load().select
        paths = _changed_paths(forge, details) if rules.paths or rules.skip_paths else []
        pull = Candidate(details.author.login, details.pull.base_branch, details.title, details.labels, paths)
        return left_out_by(rules, pull)
    return None


def _changed_paths(forge: PullReader, details: PullDetails) -> list[str]:
    """None at all if the forge's list is cut short, or may be of another commit or base."""
    files, now = forge.files(details.pull.number), forge.pull(details.pull.number)
    has_moved = (now.head_sha, now.pull.base_branch) != (details.head_sha, details.pull.base_branch)
    if has_moved or not now.size or len(files) < now.size.files:
        return []
    return [path for file in files for path in (file.old_path, file.path)]
