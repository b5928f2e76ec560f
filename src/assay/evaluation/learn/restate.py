"""Having a model restate a person's explanation as a general rule, and choose among the scopes that code offers."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, Field

from assay.change.model import Change
from assay.change.secrets import mask
from assay.change.tree import MemoryTree
from assay.evaluation.learn.lessons import Lesson, possible_scopes
from assay.models.runner import CachedTaskRunner
from assay.models.task import Task
from assay.report.plain import clip, one_line
from assay.reviewers.prompts import render_prompt
from assay.settings.schema import Settings
from assay.store.database import Database

_LONGEST_RULE = 400


class Restated(BaseModel):
    lasting: bool = Field(description="whether the explanation holds for later changes too")
    rule: str = ""
    scope: int = Field(1, description="the number of a scope")


def restate(
    lessons: Sequence[Lesson], settings: Settings, database: Database, progress: Callable[[str], None]
) -> tuple[list[Lesson], list[str]]:
    """The lessons that last, and notes. Where the model fails, the person's own words stay."""
    asked = [lesson for lesson in lessons if lesson.kind == "convention" and lesson.sources[0].words]
    if not asked:
        return list(lessons), []
    no_code = Change(MemoryTree({}), MemoryTree({}), "", "", ())
    with CachedTaskRunner(settings, database, no_code, progress=progress) as model:
        outcomes = model.ask([_task(lesson, settings) for lesson in asked])
    kept, notes = [lesson for lesson in lessons if lesson not in asked], []
    for lesson, outcome in zip(asked, outcomes, strict=True):
        answer, link = outcome.answer, one_line(lesson.sources[0].link)
        if answer and not answer.lasting:
            notes.append(f"The model found no lasting rule in {link}, so it is left out.")
        elif answer and (rule := one_line(mask(answer.rule))):
            scopes = dict(enumerate(possible_scopes(lesson.paths), 1))
            kept.append(
                lesson._replace(text=clip(rule, _LONGEST_RULE), patterns=scopes.get(answer.scope, lesson.patterns))
            )
        else:
            kept.append(lesson)
            notes.append(f"The words in {link} were kept as they are: {outcome.error or 'the model gave no rule'}")
    return kept, notes


def _task(lesson: Lesson, settings: Settings) -> Task[Restated]:
    source, scopes = lesson.sources[0], possible_scopes(lesson.paths)
    prompt = render_prompt("convention", source=source, scopes=scopes, language=settings.output_language)
    return Task("learner", "convention", prompt, Restated)
