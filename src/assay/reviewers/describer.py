"""Asking for a pull request's description."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, Field, model_validator

from assay.findings.language import Language
from assay.models.task import Task
from assay.reviewers.budget import fit_prompt
from assay.reviewers.prompt_context import PromptContext
from assay.reviewers.summarizer import whole_change


class Entry(BaseModel):
    part: int
    text: str
    replace: bool = False


class DescriptionAnswer(BaseModel):
    description: str = ""
    entries: list[Entry] = Field([], description="only if there is a template")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.description.strip() or any(entry.text.strip() for entry in self.entries)):
            raise ValueError("it holds no text")
        return self


def description_task(
    context: PromptContext, parts: Sequence[str], budget: int, language: Language
) -> Task[DescriptionAnswer]:
    """`parts` are the blocks of the template, if there is one."""
    prompt = fit_prompt("describe", budget, lambda room: whole_change(context, room), parts=parts, language=language)
    return Task("describer", "description", prompt, DescriptionAnswer)
