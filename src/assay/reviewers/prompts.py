"""Prompts, from the templates beside this file."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from assay.context.render import fenced


def render_prompt(template: str, /, **values: object) -> str:
    return _environment().get_template(f"{template}.md.j2").render(values).strip() + "\n"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: max(limit, 0)]}\n[cut]"


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"fenced": fenced, "clip": clip}
    return environment
