"""A small task and its answer, for tests of the model routes."""

import json

from pydantic import BaseModel, Field

from assay.models.task import Task

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


class Remark(BaseModel):
    title: str
    confidence: float = Field(0.5, ge=0, le=1)


class Remarks(BaseModel):
    findings: list[Remark]
    summary: str = ""


def task(prompt="Review this.", name="bugs", **options):
    return Task("reviewer", name, prompt, Remarks, **options)


def answer(*titles):
    return json.dumps({"findings": [{"title": title} for title in titles]})


def titles(outcome):
    return [finding.title for finding in outcome.answer.findings]
