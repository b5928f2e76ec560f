"""Python: pytest, unittest or the interpreter."""

import re
import shlex
from pathlib import PurePosixPath

from assay.proof.runners.recipe import Recipe, RunContext, in_folder

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py")
_EXCEPTION = re.compile(r"^(?:E +)?((?:[\w.]*(?:Error|Exception)|Failed|assert)\b.*)", re.MULTILINE)
_CANNOT_LOAD = ("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")
_TESTS = re.compile(r"^(?:(?:async )?def test|class Test|class \w+\(.*TestCase\))", re.MULTILINE)
_CALL_TESTS = (
    "import asyncio, runpy, sys; names = runpy.run_path(sys.argv[1]); "
    'tests = [f for name, f in names.items() if name.startswith("test") and callable(f)] or sys.exit(127); '
    "[asyncio.run(result) for test in tests if asyncio.iscoroutine(result := test())]"
)


def recipe(context: RunContext) -> Recipe:
    project = _project(context)
    command, sign_of_pass = _command(context)
    # These come before site-packages, so that the reviewed code wins over an installed copy of it.
    roots = ":".join(f'"$PWD"/{shlex.quote(root)}' if root else '"$PWD"' for root in _import_roots(context, project))
    return Recipe(
        in_folder(project, f"{command} {context.file.relative_to(project)}"),
        programs=("python3",),
        setup=f"export PYTHONPATH={roots}",
        env={"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
        mounts=tuple(context.installed.metadata) if context.installed else (),
        sign_of_pass=sign_of_pass,
    )


def import_error(output: str) -> str | None:
    """The last exception, if it came from importing or compiling."""
    raised = _EXCEPTION.findall(output)
    return raised[-1] if raised and raised[-1].startswith(_CANNOT_LOAD) else None


def _project(context: RunContext) -> PurePosixPath:
    packages = context.folders_with("__init__.py")
    # A package may have a module called setup.py, and running from inside it would shadow other modules.
    marked = (
        path for path in context.files_above(*_PROJECT_FILES) if path.suffix != ".py" or path.parent not in packages
    )
    return next((path.parent for path in marked), PurePosixPath())


def _command(context: RunContext) -> tuple[str, str]:
    """The command without its file, and what it prints when a test passes."""
    code = context.code
    pytest = not context.installed or _has_package(context, "pytest")
    if not _TESTS.search(code) or (not pytest and "__main__" in code):
        return "python3", ""
    if pytest:
        no_coverage = " --no-cov" if _has_package(context, "pytest_cov") else ""
        # A second -q, after one in the project's `addopts`, would hide the count of skipped tests.
        return f"python3 -m pytest --verbosity=-1 --tb=short{no_coverage}", r"\b\d+ x?passed\b"
    if "TestCase" in code:
        return "python3 -m unittest", r"^Ran [1-9]"
    return f"python3 -c '{_CALL_TESTS}'", ""


def _has_package(context: RunContext, name: str) -> bool:
    python = context.program("python3")
    if not python:
        return False
    prefix = python.parent.parent
    # An editable install leaves only its metadata there.
    return any(any(prefix.glob(f"lib/python3*/*-packages/{entry}")) for entry in (name, f"{name}-*.dist-info"))


def _import_roots(context: RunContext, own_project: PurePosixPath) -> list[str]:
    change = context.change
    paths = {*change.head.all_paths(), *change.base.all_paths()}
    roots = []
    for file in (PurePosixPath(file.path) for file in change.files if file.path.endswith(".py")):
        projects = [p for p in file.parents if {str(p / "pyproject.toml"), str(p / "setup.py")} & paths]
        packages = [p for p in file.parents if str(p / "__init__.py") in paths]
        roots += [root for project in projects[:1] for root in (project / "src", project)]
        roots += [package.parent for package in packages[-1:]]
    ordered = dict.fromkeys(str(root) for root in (*roots, own_project / "src", own_project, "src", "."))
    existing = (root for root in ordered if root == "." or any(path.startswith(f"{root}/") for path in paths))
    return ["" if root == "." else root for root in existing]
