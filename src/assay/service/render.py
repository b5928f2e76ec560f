"""The templates of `assay why` and of the pages."""

import tomllib
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from jinja2.environment import TemplateModule

from assay.service.times import dated, relative

_TEMPLATES = Environment(
    loader=PackageLoader("assay.service"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(tomllib.loads((Path(__file__).with_name("data") / "explanations.toml").read_text("utf-8")))
_TEMPLATES.filters["short"] = lambda sha: sha[:7] if sha else "none"
_TEMPLATES.filters["median_seconds"] = lambda runs: median(run.seconds for run in runs) if runs else 0
# Titles and error messages may hold a terminal's control codes.
_TEMPLATES.filters["one_line"] = lambda text: "".join(char if char.isprintable() else " " for char in text)


def render(template: str, now: datetime, **values: Any) -> str:
    return str(_evaluate(template, now, values))


def render_advice(now: datetime, **values: Any) -> tuple[str, tuple[str, ...]]:
    """Return the root cause of a pull request's state, and the steps that the user can take."""
    advice = _evaluate("advice.txt", now, values)
    return vars(advice)["cause"], tuple(line.strip() for line in str(advice).split("\n") if line.strip())


def _evaluate(template: str, now: datetime, values: dict[str, Any]) -> TemplateModule:
    times = {"now": now, "relative": partial(relative, now=now), "dated": partial(dated, now=now)}
    return _TEMPLATES.get_template(template).make_module(values | times)
