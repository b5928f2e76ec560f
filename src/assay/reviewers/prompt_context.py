"""What a model is shown of a change, cut to a budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from assay.change.model import Change, FileChange
from assay.context.conventions import read_conventions
from assay.context.gather import gather_context
from assay.context.render import render_diff
from assay.reviewers.prompts import clip, render_prompt

DIFF_SHARE = 0.55
"""The part of a budget that a diff may take. The rest is for intent, conventions, references and related code."""

_MAX_INTENT = 6_000
_MAX_CONVENTIONS = 5_000
_MAX_OTHER_FILES = 1_500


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

    def _conventions(self, paths: Sequence[str], budget: int) -> str:
        stated = clip("\n".join(f"- {rule}" for rule in self.house_rules), budget)
        return f"{stated}\n\n{read_conventions(self.change, paths, max(budget - len(stated), 0))}".strip()
