"""What a model is shown of a change, cut to a budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from assay.change.diff import Hunk
from assay.change.model import Change, FileChange
from assay.context.conventions import read_conventions
from assay.context.gather import gather_context
from assay.context.groups import split_into_groups
from assay.context.render import render_diff
from assay.findings.finding import Finding
from assay.reviewers.prompts import clip, render_prompt

DIFF_SHARE = 0.55
"""The part of a budget that a diff may take. The rest is for intent, conventions, references and related code."""

_MAX_INTENT = 6_000
_MAX_CONVENTIONS = 5_000
_MAX_OTHER_FILES = 1_500
_WHOLE_FILE_DIFF = 8_000
_NEARBY_LINES = 40


@dataclass(frozen=True)
class PromptContext:
    change: Change
    house_rules: Sequence[str] = ()
    references: Sequence[tuple[str, str]] = ()

    def intent(self, limit: int = _MAX_INTENT) -> str:
        return clip(render_prompt("intent", change=self.change, limit=limit), limit)

    def render(self, files: Sequence[FileChange], budget: int, max_context: int) -> str:
        """At most about `budget` characters, provided that the diff keeps to its share."""
        paths = [file.path for file in files]
        others = "\n".join(f"{file.path} ({file.status})" for file in self.change.files if file.path not in paths)
        per_reference = budget // 5 // max(len(self.references), 1)
        values = {
            "intent": self.intent(min(_MAX_INTENT, budget // 12)),
            "conventions": self._conventions(paths, min(_MAX_CONVENTIONS, budget // 12)),
            "references": [(name, clip(text, per_reference)) for name, text in self.references],
            "diff": render_diff(files),
            "others": clip(others, min(_MAX_OTHER_FILES, budget // 30)),
            "source_read": self.change.source_read,
        }
        room = min(max_context, budget - len(render_prompt("material", context="", **values)) - 100)
        context = gather_context(self.change, files, room) if room > 0 and files else ""
        return render_prompt("material", context=context, **values)

    def around(self, findings: Sequence[Finding], max_context: int, max_diff: int = 40_000) -> Callable[[int], str]:
        """For `fit_prompt`: the context of some findings, with only the part of the diff that concerns them."""

        def render(room: int) -> str:
            files = _slice_diff(self.change, findings, min(int(room * DIFF_SHARE), max_diff))
            return self.render(files, room, max_context)

        return render

    def _conventions(self, paths: Sequence[str], budget: int) -> str:
        stated = clip("\n".join(f"- {rule}" for rule in self.house_rules), budget)
        return f"{stated}\n\n{read_conventions(self.change, paths, max(budget - len(stated), 0))}".strip()


def _slice_diff(change: Change, findings: Sequence[Finding], max_characters: int) -> list[FileChange]:
    """The files that the findings name and, of a long diff, the hunks near them."""
    files = [file for file in change.reviewable if any(finding.path == file.path for finding in findings)]
    if not all(finding.path in change.by_path for finding in findings):  # The cause of those lies somewhere else.
        files += [file for file in change.reviewable if file not in files]
    sliced: list[FileChange] = []
    for file in files:
        own = [finding for finding in findings if finding.path == file.path and finding.start_line]
        if own and len(render_diff([file])) > min(_WHOLE_FILE_DIFF, max_characters):
            pieces = split_into_groups(change, [file], 2 * _NEARBY_LINES, max_characters)
            hunks = [hunk for piece in pieces for part in piece for hunk in part.hunks]
            file = replace(file, hunks=tuple(hunk for hunk in hunks if _is_near(hunk, own)) or tuple(hunks[:1]))
        if (size := len(render_diff([file]))) <= max_characters:
            sliced.append(file)
            max_characters -= size
    return sliced


def _is_near(hunk: Hunk, findings: Sequence[Finding]) -> bool:
    spans = ((hunk.span.lines(finding.side), finding.start_line or 0) for finding in findings)
    return any(lines.start - _NEARBY_LINES <= line <= lines.stop + _NEARBY_LINES for lines, line in spans)
