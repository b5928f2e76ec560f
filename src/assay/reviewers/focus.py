"""`--focus`: one more reviewer, for a subject that someone names. No other prompt holds it, so it can only add."""

from collections.abc import Sequence

from assay.change.model import FileChange
from assay.change.secrets import mask
from assay.errors import UsageError
from assay.reviewers.personas import Persona
from assay.reviewers.prompts import render_prompt
from assay.reviewers.selection import Assignment

FOCUS = "focus"
MAX_FOCUS = 1_000


def checked_focus(text: str) -> str:
    if len(text) > MAX_FOCUS:
        raise UsageError(f"--focus is over the limit of {MAX_FOCUS:,} characters. Name the subject in a sentence.")
    return mask(text).strip()


def focus_reviewer(focus: str, files: Sequence[FileChange], others: Sequence[Assignment]) -> Assignment:
    """It counts as a skim, and takes only files that others read, so that no file passes for read through it."""
    assigned = {file.path for each in others for file in each.files}
    persona = Persona(name=FOCUS, brief=render_prompt("focus", focus=focus))
    by_dimension = any(each.by_dimension for each in others)
    read = tuple(file for file in files if file.path in assigned)
    return Assignment(persona, read, "asked for with --focus", by_dimension=by_dimension, skims=True)
