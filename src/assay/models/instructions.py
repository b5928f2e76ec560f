"""What a route adds to a task's prompt: how to look things up, and how to answer."""

import json
from functools import cache
from typing import Any

from assay.models.task import Task
from assay.resources import template_environment

_templates = cache(template_environment)


def render_instruction(name: str, **values: object) -> str:
    return _templates("models/templates").get_template(f"{name}.md.j2").render(values)


def full_prompt(task: Task[Any], route: str, **values: object) -> str:
    """Starts with `task.prompt` unchanged, so that a shared prefix stays shared."""
    schema = json.dumps(task.schema.model_json_schema(), ensure_ascii=False)
    return f"{task.prompt}\n\n{render_instruction(route, schema=schema, **values)}\n"
