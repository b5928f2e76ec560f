"""Reviewing by dimensions: the brief, fitted to a change, and the sibling files to compare it with."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import Any

from assay.change.globs import is_documentation, matcher
from assay.change.model import Change, FileChange
from assay.context.languages import is_test
from assay.context.render import safe_name
from assay.findings.language import Language
from assay.findings.mentor import Dimension
from assay.resources import read_toml
from assay.reviewers.personas import Persona
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.prompts import clip, render_prompt
from assay.reviewers.selection import Assignment

SECOND_LOOK = "second-look"

_MAX_SIBLINGS = 3
_MAX_SIBLING_CHARACTERS = 3_000
_MAX_CANDIDATES = 200
_is_data = matcher(["*.json", "*.yml", "*.yaml", "*.toml", "*.txt", "*.ini", "*.cfg", "*.csv", "*.svg", "*.css", ".*"])


@dataclass(frozen=True)
class PromptContextWithSiblings(PromptContext):
    def render(self, files: Sequence[FileChange], budget: int, max_context: int) -> str:
        siblings = [
            (
                f"{safe_name(path)}, an unchanged sibling",
                clip(self.change.head.text(path) or "", _MAX_SIBLING_CHARACTERS),
            )
            for path in _siblings(self.change, files)
        ]
        return PromptContext(self.change, self.house_rules, [*self.references, *siblings], self.threads).render(
            files, budget, max_context
        )


def holds_logic(file: FileChange) -> bool:
    path = file.path
    return bool(file.added) and not (is_test(path) or is_documentation(path) or _is_data(path))


def fitting_dimensions(wanted: Sequence[Dimension], files: Sequence[FileChange]) -> dict[Dimension, str]:
    """The dimensions that apply to these files, each with what to look for in their stack."""
    data = _data()
    stacks = {name for name, globs in data["stacks"].items() if any(matcher(globs)(file.path) for file in files)}
    fitted = {}
    for name in wanted:
        dimension = data["dimensions"][name]
        if "needs" not in dimension or dimension["needs"] in stacks:
            specifics = (text for stack, text in dimension.get("stacks", {}).items() if stack in stacks)
            fitted[name] = " ".join([dimension["brief"], *specifics])
    return fitted


def with_dimensions(
    assignment: Assignment,
    dimensions: Mapping[Dimension, str],
    language: Language,
    *,
    quick: bool,
    found: list[str] | None = None,
) -> Assignment:
    """Brief the reviewer on the dimensions. `found`, what its first reading reported, makes this a second look."""
    persona, values = assignment.persona, {"dimensions": dimensions, "quick": quick, "language": language}
    brief = render_prompt("mentor", brief=persona.brief.strip(), found=found, **values)
    name, is_full = persona.name if found is None else SECOND_LOOK, not quick and found is None
    persona = persona.but(name=name, brief=brief, reads_widely=persona.reads_widely and is_full)
    return assignment._replace(persona=persona, by_dimension=True)


def skimmer(files: Sequence[FileChange]) -> Assignment:
    persona = Persona(name="skim", brief=render_prompt("mentor_skim"))
    return Assignment(persona, tuple(files), "files from other tickets", by_dimension=True, skims=True)


def _siblings(change: Change, files: Sequence[FileChange]) -> list[str]:
    """For each file, new ones first, the unchanged file of its kind and folder whose name is most alike."""

    def kind(path: str) -> tuple[str, str, bool]:
        return posixpath.dirname(path), posixpath.splitext(path)[1], is_test(path)

    wanting = [file for file in files if file.scope == "in" and holds_logic(file)]
    folders = tuple({posixpath.dirname(file.path) for file in wanting})
    unchanged = [path for path in change.head.paths() if path.startswith(folders) and path not in change.by_path]
    chosen: list[str] = []
    for file in sorted(wanting, key=lambda file: file.status != "added")[: 2 * _MAX_SIBLINGS]:
        near = [path for path in unchanged if kind(path) == kind(file.path) and path not in chosen][:_MAX_CANDIDATES]
        near.sort(key=lambda path: -SequenceMatcher(None, path, file.path).ratio())
        chosen += next(([path] for path in near[:5] if change.head.text(path)), [])
    return chosen[:_MAX_SIBLINGS]


@cache
def _data() -> dict[str, Any]:
    return read_toml("reviewers/data/mentor/dimensions.toml")
