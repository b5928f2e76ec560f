"""How a reproduction is run in each language, and how to tell that it never got as far as testing anything."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from assay.change.model import Change
from assay.findings.record import digest
from assay.proof.dependencies import Dependencies
from assay.proof.executables import output_of
from assay.proof.process import ProcessResult
from assay.resources import read_patterns
from assay.settings.folders import data_folder


class RunContext(NamedTuple):
    change: Change
    filename: str
    code: str
    installed: Dependencies | None
    """None where the sandbox brings its own dependencies."""


@dataclass(frozen=True)
class Recipe:
    command: str
    """In it, `{file}` stands for the reproduction."""
    programs: tuple[str, ...]
    setup: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    mounts: tuple[Path, ...] = ()


class _Runner(NamedTuple):
    recipe: Callable[[RunContext], Recipe]
    load_failure: str
    """A pattern for output which shows that the reproduction did not load or compile."""


def recipe_for(context: RunContext) -> Recipe:
    runner = _RUNNERS.get(PurePosixPath(context.filename).suffix)
    return runner.recipe(context) if runner else Recipe("", ())


def has_runner(path: str) -> bool:
    return PurePosixPath(path).suffix in _RUNNERS


def why_broken(filename: str, result: ProcessResult) -> str | None:
    """Why the exit code says nothing about the code under test, if that is so."""
    if result.stopped:
        return f"it was stopped because {result.stopped}"
    if result.exit_code in (126, 127) or result.output.startswith("bwrap: "):
        return "its command could not start"
    if result.exit_code == 0:
        return "it ran no test" if _NOTHING_RAN.search(result.output) else None
    raised = _PYTHON_EXCEPTION.findall(result.output) if filename.endswith(".py") else []
    if raised and raised[-1].startswith(_CANNOT_LOAD):
        return f"it could not import or compile ({raised[-1][:200].strip()})"
    runner = _RUNNERS.get(PurePosixPath(filename).suffix)
    if runner and (found := re.search(runner.load_failure, result.output, re.MULTILINE)):
        return f"it could not be loaded or compiled ({found[0].splitlines()[0][:200].strip()})"
    return None


_PYTHON_TESTS = re.compile(r"^(?:(?:async )?def test|class Test|class \w+\(.*TestCase\))", re.MULTILINE)
_CALL_TESTS = (
    "import asyncio, runpy, sys; names = runpy.run_path(sys.argv[1]); "
    'tests = [f for name, f in names.items() if name.startswith("test") and callable(f)] or sys.exit(127); '
    "[asyncio.run(result) for test in tests if asyncio.iscoroutine(result := test())]"
)


def _python(context: RunContext) -> Recipe:
    installed, code = context.installed, context.code
    pytest = not installed or _has_package(installed, context.filename, "pytest")
    if not _PYTHON_TESTS.search(code) or (not pytest and "__main__" in code):
        command = "python3 {file}"
    elif pytest:
        no_coverage = " --no-cov" if installed and _has_package(installed, context.filename, "pytest_cov") else ""
        command = f"python3 -m pytest -q --tb=short{no_coverage} {{file}}"
    elif "TestCase" in code:
        command = "python3 -m unittest {file}"
    else:
        command = f"python3 -c '{_CALL_TESTS}' {{file}}"
    # These come before site-packages, so that the reviewed code wins over an installed copy of it.
    roots = ":".join(f'"$PWD"/{shlex.quote(root)}' if root else '"$PWD"' for root in _import_roots(context.change))
    env = {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    mounts = tuple(installed.metadata) if installed else ()
    return Recipe(command, ("python3",), f"export PYTHONPATH={roots}", env, mounts)


def _has_package(installed: Dependencies, near: str, name: str) -> bool:
    python = installed.program("python3", near)
    if not python:
        return False
    prefix = python.parent.parent
    # An editable install leaves only its metadata there.
    return any(any(prefix.glob(f"lib/python3*/*-packages/{entry}")) for entry in (name, f"{name}-*.dist-info"))


def _import_roots(change: Change) -> list[str]:
    paths = {*change.head.all_paths(), *change.base.all_paths()}
    roots = []
    for file in (PurePosixPath(file.path) for file in change.files if file.path.endswith(".py")):
        projects = [p for p in file.parents if {str(p / "pyproject.toml"), str(p / "setup.py")} & paths]
        packages = [p for p in file.parents if str(p / "__init__.py") in paths]
        roots += [root for project in projects[:1] for root in (project / "src", project)]
        roots += [package.parent for package in packages[-1:]]
    ordered = dict.fromkeys(str(root) for root in (*roots, "src", "."))
    existing = (root for root in ordered if root == "." or any(path.startswith(f"{root}/") for path in paths))
    return ["" if root == "." else root for root in existing]


def _node(context: RunContext) -> Recipe:
    installed, code = context.installed, context.code
    modules = installed.modules_for(context.filename) if installed else []
    uses_globals = re.search(r"^\s*(?:describe|it|test)[.(]", code, re.MULTILINE) and "node:test" not in code

    def find(tool: str) -> Path | None:
        return next((folder for folder in modules if (folder / ".bin" / tool).exists()), None)

    if re.search(r"""["']vitest["']""", code) or (uses_globals and find("vitest")):
        command = f"vitest run --globals --no-cache{_read_only_config(find('vitest'))} {{file}}"
    elif "@jest/globals" in code or (uses_globals and find("jest")):
        command = "jest --runInBand --coverage=false --runTestsByPath {file}"
    elif context.filename.endswith(("ts", "tsx", "jsx")) and find("tsx"):
        command = "tsx {file}"
    else:
        command = "node {file}"
    setup = 'export PATH="$PATH:$PWD/node_modules/.bin"'
    return Recipe(command, ("node",), setup, {"CI": "1"})


def _read_only_config(modules: Path | None) -> str:
    """Vite compiles its config into node_modules, which is read-only here, unless it can be told otherwise."""
    # https://github.com/vitejs/vite/issues/18839
    try:
        version = json.loads((modules / "vitest" / "package.json").read_bytes())["version"] if modules else ""
    except (OSError, ValueError, KeyError):
        return ""
    return " --configLoader runner" if [int(part) for part in re.findall(r"\d+", version)] >= [3, 1] else ""


_GO_ENV = {"GOPROXY": "off", "GOSUMDB": "off", "GOTOOLCHAIN": "local", "GOENV": "off", "GOMAXPROCS": "4"}


def _go(context: RunContext) -> Recipe:
    file = PurePosixPath(context.filename)
    tests = "|".join(re.findall(r"^func (Test\w*)\(", context.code, re.MULTILINE))
    action = f"test -vet=off -count=1 -run '^({tests})$' ." if file.name.endswith("_test.go") else f"run {file.name}"
    command = f"go {action}" if file.parent.name == "" else f"cd {file.parent} && go {action}"
    go = context.installed.program("go", context.filename) if context.installed else None
    if not go:
        return Recipe(command, ("go",), env=_GO_ENV | {"GOCACHE": "/tmp/go-build"})
    goroot, modules, version = [*output_of(go, "env", "GOROOT", "GOMODCACHE", "GOVERSION").split("\n"), "", ""][:3]
    env = _GO_ENV | {"GOROOT": goroot, "GOMODCACHE": modules, "GOCACHE": "/tmp/go-build"}
    compiled = _compiled_go_library(go, env, version)
    setup = f"cp -R {shlex.quote(str(compiled))} /tmp/go-build"
    return Recipe(command, ("go",), setup, env, (compiled, *_go_folders(goroot, modules)))


def _go_folders(goroot: str, modules: str) -> Iterator[Path]:
    if goroot:
        yield from (Path(goroot), *Path(goroot).iterdir())  # Debian links some of these to elsewhere.
    if modules:  # cache/vcs is left out, because its remotes can hold credentials.
        yield from (path for path in Path(modules).glob("*") if path.name != "cache")
        yield Path(modules, "cache", "download")


def _compiled_go_library(go: Path, env: Mapping[str, str], version: str) -> Path:
    """A build cache of standard packages alone. Without it, every run would spend most of its time on them."""
    cache = data_folder() / "go-build" / digest(version, env["GOROOT"])
    if not (cache / "ready").exists():
        cache.mkdir(parents=True, exist_ok=True)
        outside = {**env, "GOCACHE": str(cache), "HOME": os.devnull, "PATH": os.defpath}
        output_of(go, "build", "testing", "testing/internal/testdeps", env=outside)
        (cache / "ready").touch()
    return cache


_LOAD_FAILURES = read_patterns("proof/data/load_failures.toml")
_NODE = _Runner(_node, _LOAD_FAILURES["node"])
_RUNNERS = {
    ".py": _Runner(_python, _LOAD_FAILURES["python"]),
    ".go": _Runner(_go, _LOAD_FAILURES["go"]),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"), _NODE),
}

_PYTHON_EXCEPTION = re.compile(r"^(?:E +)?((?:[\w.]*(?:Error|Exception)|Failed|assert)\b.*)", re.MULTILINE)
_CANNOT_LOAD = ("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")
# It must match at the very end, since a test may print the output of other test runs.
_NOTHING_RAN = re.compile(
    r"(?:^[= ]*(?:\d+ (?:skipped|deselected|xfailed|warnings?),? )+in \d.*|\[no tests to run\]|\[no test files\]"
    r"|^Ran 0 tests.*\s+OK|^[#ℹ] pass 0\n(?:[#ℹ] .*\n?)+)\s*\Z",
    re.MULTILINE,
)
