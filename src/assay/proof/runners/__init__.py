"""How a reproduction is run in each language, and how to tell that it never got as far as testing anything."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import NamedTuple

from assay.proof.output import without_controls
from assay.proof.process import ProcessResult
from assay.proof.runners import go, java, node, python, rust
from assay.proof.runners.recipe import Recipe, RunContext
from assay.resources import read_patterns

__all__ = ["LANGUAGES", "Recipe", "RunContext", "has_runner", "recipe_for", "why_broken"]

LANGUAGES = "Python, JavaScript, TypeScript, Go, Rust and Java"


class _Runner(NamedTuple):
    recipe: Callable[[RunContext], Recipe]
    load_failure: str
    """A pattern for output which shows that the reproduction did not load or compile."""


_OUTPUT = read_patterns("proof/data/run_output.toml")
_RUNNERS = {
    ".py": _Runner(python.recipe, _OUTPUT["python"]),
    ".go": _Runner(go.recipe, _OUTPUT["go"]),
    ".rs": _Runner(rust.recipe, _OUTPUT["rust"]),
    ".java": _Runner(java.recipe, _OUTPUT["java"]),
    **dict.fromkeys(node.SUFFIXES, _Runner(node.recipe, _OUTPUT["node"])),
}


def recipe_for(context: RunContext) -> Recipe:
    runner = _RUNNERS.get(context.file.suffix)
    return runner.recipe(context) if runner else Recipe("")


def has_runner(path: str) -> bool:
    return PurePosixPath(path).suffix in _RUNNERS


def why_broken(filename: str, recipe: Recipe, result: ProcessResult) -> str | None:
    """Why the exit code says nothing about the code under test, if that is so."""
    if result.stopped:
        return f"it was stopped because {result.stopped}"
    if result.exit_code in (126, 127) or result.output.startswith("bwrap: "):
        return "its command could not start"
    output = without_controls(result.output)
    if result.exit_code == 0:
        return _why_not_a_pass(recipe, output)
    return _why_not_a_failure(filename, recipe, output)


def _why_not_a_pass(recipe: Recipe, output: str) -> str | None:
    # One skip among passes is enough, since the skipped test may be the one that would have failed.
    if _search(_OUTPUT["skipped"], output):
        return "a test was skipped"
    ran_nothing = _search(_OUTPUT["no_tests"], output) and not _search(_OUTPUT["some_tests"], output)
    return "it ran no test" if ran_nothing or not _search(recipe.sign_of_pass, output) else None


def _why_not_a_failure(filename: str, recipe: Recipe, output: str) -> str | None:
    if filename.endswith(".py") and (error := python.import_error(output)):
        return f"it could not import or compile ({error[:200].strip()})"
    runner = _RUNNERS.get(PurePosixPath(filename).suffix)
    if runner and (found := _search(runner.load_failure, output)):
        return f"it could not be loaded or compiled ({found[0].splitlines()[0][:200].strip()})"
    if _search(_OUTPUT["only_skipped"], output):
        return "a test was skipped"
    return None if _search(recipe.sign_of_failure, output) else "it failed, but not in a test"


def _search(pattern: str, output: str) -> re.Match[str] | None:
    return re.search(pattern, output, re.MULTILINE)
