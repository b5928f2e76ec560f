"""An evaluation as Markdown and as a plot."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from assay.errors import UsageError
from assay.evaluation.results import RESULTS_FILE, Results
from assay.evaluation.score import Comparison, Scores, score
from assay.report.plain import one_line


def scores_text(scores: Scores) -> str:
    return _render("scores.md.j2", scores=scores)


def comparison_text(comparison: Comparison) -> str:
    return _render("comparison.md.j2", **comparison._asdict())


def plot(*runs: Scores) -> str:
    """SVG."""
    return _render("plot.svg.j2", runs=runs)


def write_file(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def write_run(results: Results, folder: Path) -> Scores:
    scores = score(results)
    write_file(folder / RESULTS_FILE, results.model_dump_json(indent=1))
    write_file(folder / "report.md", scores_text(scores))
    write_file(folder / "plot.svg", plot(scores))
    return scores


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "-"


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=select_autoescape(["svg.j2"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"of": _share, "line": one_line, "percent": "{:.0%}".format, "count": "{:,.0f}".format}
    return environment
