"""The Markdown templates. Whatever one prints is treated as untrusted, unless a filter or macro made it."""

from collections.abc import Callable
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from jinja2 import Environment
from markupsafe import Markup

from assay.findings.language import Language
from assay.findings.review import Review
from assay.findings.severity import tier
from assay.report import safe
from assay.report.excerpts import suggestion_diff, transcript
from assay.report.locales import translator
from assay.report.plain import clip
from assay.report.template_names import FOLDER
from assay.report.wording import Wording, by_importance
from assay.resources import template_environment


def render_template(name: str, review: Review, **values: Any) -> str:
    """Templates get `review`, `t` (the translator), `say` (its `Wording`) and `values`.

    `detailed` has the ids of the smaller points whose details are given. Unless it is passed, that is all of them.
    """
    say = Wording(review)
    defaults = {"review": review, "say": say, "detailed": {finding.id for finding in say.smaller}}
    return render_text(name, review.language, **defaults | values)


def render_text(name: str, language: Language, **values: Any) -> str:
    """For a template that is about no single review."""
    defaults = {"t": translator(language), "on_terminal": False, "limit": None}
    return _collapse_blank_lines(_environment().get_template(name).render(defaults | values))


@cache
def _environment() -> Environment:
    environment = template_environment(FOLDER, autoescape=True, finalize=_escape)
    environment.filters |= {
        "block": _as_filter(safe.block),
        "inline": _as_filter(safe.inline),
        "code": _as_filter(safe.code),
        "summary": _as_filter(safe.summary),
        "html_code": _as_filter(safe.html_code),
        "fenced": _as_filter(safe.fenced),
        "cell": lambda value: Markup(safe.escape_pipes(_escape(value))),
        "clip": clip,
        "tier": tier,
        "by_importance": by_importance,
        "suggestion_diff": lambda finding: "\n".join(suggestion_diff(finding)),
        "transcript": transcript,
        "language": lambda path: PurePosixPath(path or "").suffix.removeprefix("."),
    }
    return environment


def _as_filter(make_safe: Callable[..., str]) -> Callable[..., Markup]:
    return lambda text, *options: Markup(make_safe("" if text is None else str(text), *options))


def _escape(value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    text = "" if value is None else str(value)
    # A space at either end is kept, for separators such as ", ".
    lead, trail = " " * text.startswith(" "), " " * text[1:].endswith(" ")
    return Markup(lead + safe.inline(text) + trail)


def _collapse_blank_lines(markdown: str) -> str:
    """Runs of blank lines become one, outside code blocks, so that templates can be generous with them."""
    lines: list[str] = []
    fence = ""
    for line in markdown.strip().split("\n"):
        rest = line.lstrip("`")
        ticks = line.removesuffix(rest)
        if not fence and len(ticks) >= 3 and "`" not in rest:
            fence = ticks
        elif line == fence:
            fence = ""
        if fence or line or (lines and lines[-1]):
            lines.append(line)
    return "\n".join(lines) + "\n"
