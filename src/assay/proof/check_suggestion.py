"""Whether a suggestion may be offered as one click."""

import difflib
from collections.abc import Iterable, Mapping, Sequence

from assay.change.diff import parse_hunks
from assay.change.model import Change, FileChange
from assay.change.tree import MAX_FILE_BYTES, MemoryTree, Tree
from assay.checks.run import run_checks
from assay.findings.finding import Finding
from assay.findings.record import digest
from assay.findings.suggestion import NOT_CHECKED
from assay.proof.suggestions import rejected, repaired, suggested_file
from assay.settings.schema import Settings


def vetted(finding: Finding, change: Change, settings: Settings) -> Finding:
    if not change.source_read:
        return rejected(finding, "The file could not be read, so it was not tried.")
    if finding.suggestion_status == "unchecked":
        finding = repaired(change.head, finding)
    if finding.suggestion_status == "rejected":
        return finding
    results = run_checks(_as_change(change, suggested_file(change.head, finding)), settings)
    if results.findings:
        return rejected(finding, f"It would add a problem: {results.findings[0].title}")
    return rejected(finding, f"{NOT_CHECKED} {results.gaps[0]}") if results.gaps else finding


def _as_change(change: Change, edits: Mapping[str, bytes]) -> Change:
    """The suggestion as a change of its own, on top of the reviewed one."""
    before, after = change.head, _EditedTree(change.head, edits)
    files = []
    for path in edits:
        patch = "\n".join(difflib.unified_diff(before.lines(path), after.lines(path), lineterm=""))
        files.append(FileChange(path, path, "modified", parse_hunks(patch)))
    return Change(before, after, change.head_sha, change.head_sha, tuple(files), checkout=change.checkout)


class _EditedTree(Tree):
    def __init__(self, tree: Tree, edits: Mapping[str, bytes]) -> None:
        super().__init__(digest(tree.id, edits))
        self.is_hidden, self.passwords = tree.is_hidden, tree.passwords
        self._tree, self._edits = tree, MemoryTree(edits)

    def all_paths(self) -> Iterable[str]:
        return self._tree.all_paths()

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        edited = self._edits.read(path)
        return self._tree.read(path, limit) if edited is None else edited

    def files_matching(self, patterns: Sequence[str], *, regex: bool = False) -> list[str]:
        others = (path for path in self._tree.files_matching(patterns, regex=regex) if self._edits.read(path) is None)
        return sorted([*others, *self._edits.files_matching(patterns, regex=regex)])
