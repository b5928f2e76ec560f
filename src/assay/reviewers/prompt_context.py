"""What a model is shown of a change, cut to a budget."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from assay.change.model import Change, FileChange
from assay.context.conventions.collect import Rulebook
from assay.context.conventions.fit import Cut, fit
from assay.context.conventions.guide import Guide, Unread
from assay.context.conventions.notes import notes_on_rules
from assay.context.diff_slice import slice_diff
from assay.context.gather import gather_context
from assay.context.outline import outline
from assay.context.render import render_diff
from assay.findings.earlier import EarlierFinding
from assay.findings.finding import Finding
from assay.reviewers.prompts import clip, render_prompt
from assay.reviewers.threads import render_threads

_DIFF_SHARE = 0.55
_ENOUGH_FOR_THE_REST = 60_000
_MAX_INTENT = 6_000
_MAX_CONVENTIONS = 40_000
_MAX_OUTLINE = 6_000
_MAX_THREADS = 12_000


def diff_room(budget: int) -> int:
    """The characters that a diff may take. The rest is for intent, conventions, references and related code."""
    return max(int(budget * _DIFF_SHARE), budget - _ENOUGH_FOR_THE_REST)


def conventions_room(budget: int) -> int:
    return min(_MAX_CONVENTIONS, budget // 6)


@dataclass(frozen=True)
class PromptContext:
    change: Change
    house_rules: Sequence[Guide] = ()
    references: Sequence[tuple[str, str]] = ()
    threads: Sequence[EarlierFinding] = ()
    """Those that have replies are shown."""

    @cached_property
    def _rulebook(self) -> Rulebook:
        return Rulebook(self.change.base_tip or self.change.base, self.house_rules)

    def intent(self, limit: int = _MAX_INTENT) -> str:
        return clip(render_prompt("intent", change=self.change, limit=limit), limit)

    def render(self, files: Sequence[FileChange], budget: int, max_context: int) -> str:
        """At most about `budget` characters, provided that the diff keeps to its share."""
        guides = self._rulebook.collect([file.path for file in files]).guides
        diff, conventions = render_diff(files), fit(guides, conventions_room(budget)).text
        threads = render_threads(self.threads, {file.path for file in files}, min(_MAX_THREADS, budget // 8))
        left = max(budget - len(diff) - len(conventions) - len(threads), 0)
        per_reference = min(budget // 5, left // 2) // max(len(self.references), 1)
        values = {
            "intent": self.intent(min(_MAX_INTENT, budget // 12)),
            "conventions": conventions,
            "references": [(name, clip(text, per_reference)) for name, text in self.references],
            "threads": threads,
            "diff": diff,
            "others": outline(self.change, files, min(_MAX_OUTLINE, budget // 30)),
            "source_read": self.change.source_read,
        }
        room = min(max_context, budget - len(render_prompt("material", context="", **values)) - 100)
        context = gather_context(self.change, files, room) if room > 0 and files else ""
        return render_prompt("material", context=context, **values)

    def around(self, findings: Sequence[Finding], max_context: int, max_diff: int = 40_000) -> Callable[[int], str]:
        """For `fit_prompt`: the context of some findings, with only the part of the diff that concerns them."""

        def render(room: int) -> str:
            files = slice_diff(self.change, findings, min(diff_room(room), max_diff))
            return self.render(files, room, max_context)

        return render

    def notes_on_conventions(self, prompts: Iterable[tuple[Sequence[FileChange], int]]) -> list[str]:
        """Which rules were missing from the prompts that were rendered for these files and budgets."""
        unread: list[Unread] = []
        cuts: list[Cut] = []
        if not self.change.source_read:
            unread.append(Unread("files such as AGENTS.md", "only the diff was fetched"))
        for paths, budget in dict.fromkeys((tuple(file.path for file in files), budget) for files, budget in prompts):
            collected = self._rulebook.collect(paths)
            unread += collected.unread
            cuts += fit(collected.guides, conventions_room(budget)).cuts
        return list(notes_on_rules(unread, cuts))
