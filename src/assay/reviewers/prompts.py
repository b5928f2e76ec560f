"""Prompts, from the templates beside this file."""

from functools import cache
from typing import TYPE_CHECKING

from assay.context.render import fenced
from assay.findings.language import language_name
from assay.resources import template_environment

if TYPE_CHECKING:
    from jinja2 import Environment


def render_prompt(template: str, /, **values: object) -> str:
    return _environment().get_template(f"{template}.md.j2").render(values).strip() + "\n"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: max(limit, 0)]}\n[cut]"


@cache
def _environment() -> "Environment":
    environment = template_environment("reviewers/templates")
    environment.filters |= {"fenced": fenced, "clip": clip, "language_name": language_name}
    return environment
