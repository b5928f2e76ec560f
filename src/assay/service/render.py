"""The templates of `assay why` and of the pages."""

from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from assay.service.advice import SKIPS, explain_phase
from assay.service.times import dated, relative


def render(template: str, now: datetime, **values: Any) -> str:
    times = {"relative": lambda moment: relative(moment, now), "dated": lambda moment: dated(moment, now)}
    return _environment().get_template(template).render(values | times)


def _one_line(text: str) -> str:
    """Titles and error messages may hold a terminal's control codes."""
    return "".join(character if character.isprintable() else " " for character in text)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("assay.service"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(explain_phase=explain_phase, skips=SKIPS)
    environment.filters.update(short=lambda sha: sha[:7] if sha else "none", one_line=_one_line)
    return environment
