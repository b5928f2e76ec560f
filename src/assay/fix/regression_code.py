"""The changes that a reproduction needs to be a test at another place, as far as code can make them."""

import ast
import json
import posixpath
import re
import textwrap
from collections.abc import Iterable
from itertools import count
from pathlib import PurePosixPath

from assay.change.tree import Tree
from assay.findings.proof import Proof
from assay.fix.regression_place import SCRIPTS, Place
from assay.proof.rerun import go_names

_RELATIVE_IMPORT = re.compile(
    r"""((?:\bfrom|\bimport|\b(?:require|import|resolve|\w*[mM]ock|\w+Actual)\s*\()\s*["'])(\.\.?(?:/[^"'\n]*)?)(?=["'])"""
)
_SCRIPT_IMPORT = re.compile(r"""^import\b[^"'(]*["'][^"'\n]+["'];?\n|^(?:const|let|var) [^=]+= require\(.*\n""", re.M)
_SCRIPT_TEST = re.compile(r"""^\s*(?:describe|it|test)(?:\.\w+)*\(|["']node:test["']""", re.MULTILINE)
"""Node's own `test` is imported under any name."""
_FRAMEWORK = re.compile(r"""["'](vitest|@jest/globals|node:test|bun:test|ava|tap|tape|uvu)["']""")
_PYTHON_TEST = re.compile(r"^\s*(?:async )?def test", re.MULTILINE)
_THROWAWAY_NAME = re.compile(r"\b(def test|func Test|fn |void )\w*?(?i:assay|repro(?!c))\w*(?=\()")


def moved_code(proof: Proof, place: Place, tree: Tree) -> str:
    old, new = PurePosixPath(proof.filename), PurePosixPath(place.path)
    code = _with_telling_name(proof.code.replace("\r\n", "\n").strip("\n") + "\n", place.words)
    if new.suffix == ".java":
        return re.sub(rf"\b{re.escape(old.stem)}\b", new.stem, code)
    if new.suffix == ".py" and not _PYTHON_TEST.search(code):
        return _python_test(code, place.words)
    if new.suffix in SCRIPTS:
        code = _RELATIVE_IMPORT.sub(lambda found: found[1] + _seen_from(new, old, found[2]), code)
        return code if _SCRIPT_TEST.search(code) else _script_test(code, place.words, _example(place, tree))
    return code


def with_free_names(code: str, neighbours: Iterable[str]) -> str:
    """Number what a Go test declares, if one of the tests that are compiled with it has that name."""
    own, taken = go_names(code), {name for other in neighbours for name in go_names(other)}
    for name in sorted(own & taken):
        free = next(new for number in count(2) if (new := f"{name}{number}") not in own | taken)
        code = re.sub(rf"(?<![.\w]){name}\b", free, code)
    return code


def why_foreign(code: str, place: Place, tree: Tree) -> str | None:
    """Why it does not belong among the project's tests, even if the sandbox can run it."""
    suffix, example = PurePosixPath(place.path).suffix, _example(place, tree)
    if "assay" in code.lower() and not any("assay" in path.lower() for path in tree.paths() if path[0] != "."):
        return "The test mentions Assay."
    if suffix == ".py":
        if not _PYTHON_TEST.search(code):
            return "The reproduction is a script, not a test."
        if "TestCase" in example and "pytest" not in example and "TestCase" not in code:
            return "The project's tests are unittest classes, and this one is not."
        if "sys.path" in code and "sys.path" not in example:
            return "The test changes `sys.path`, which the project's tests do not."
    if suffix in SCRIPTS:
        if not _SCRIPT_TEST.search(code):
            return "The reproduction is a script, not a test."
        ours, theirs = _framework(code), _framework(example)
        # jest and vitest may be imported or used through their globals.
        if example and ours != theirs and (theirs or ours not in ("vitest", "@jest/globals")):
            return "The test is written for another framework than the project's tests."
    if suffix == ".go" and not re.search(r"^func Test", code, re.MULTILINE):
        return "The reproduction is a program, not a test."
    return None


def _example(place: Place, tree: Tree) -> str:
    return (tree.text(place.example) if place.example else None) or ""


def _framework(code: str) -> str | None:
    return found[1] if (found := _FRAMEWORK.search(code)) else None


def _with_telling_name(code: str, words: tuple[str, ...]) -> str:
    if not (found := _THROWAWAY_NAME.search(code)):
        return code
    snake, camel = "_".join(words), "".join(map(str.capitalize, words))
    names = {"def test": f"test_{snake}", "func Test": f"Test{camel}", "fn ": snake, "void ": f"test{camel}"}
    return re.sub(rf"\b{found[0].split()[-1]}\b(?=\()", names[found[1]], code)


def _seen_from(new: PurePosixPath, old: PurePosixPath, specifier: str) -> str:
    path = posixpath.relpath(posixpath.join("/", old.parent, specifier), posixpath.join("/", new.parent))
    return path if path.split("/")[0] in (".", "..") else f"./{path}"


def _python_test(code: str, words: tuple[str, ...]) -> str:
    """A script's statements as one test. It stays as it is where that would change what it does."""
    try:
        module = ast.parse(code)
    except (SyntaxError, ValueError):
        return code
    first = next((node for node in module.body if not isinstance(node, ast.Import | ast.ImportFrom)), None)
    if not first or re.search(r"""__main__|\bexit\(|SystemExit|\bglobal |\"{3}|'{3}""", code):
        return code
    lines = code.split("\n")
    start = max((node.end_lineno or 0 for node in module.body if node.lineno < first.lineno), default=0)
    imports, body = "\n".join(lines[:start]), "\n".join(lines[start:]).lstrip("\n")
    return f"{imports}\n\n\ndef test_{'_'.join(words)}():\n{textwrap.indent(body, '    ')}".lstrip("\n")


def _script_test(code: str, words: tuple[str, ...], example: str) -> str:
    """The same for JavaScript, in the framework of the project's tests."""
    if "process.exit" in code or any(line.count("`") % 2 for line in code.split("\n")):
        return code
    imports, body = _SCRIPT_IMPORT.findall(code), _SCRIPT_IMPORT.sub("", code).strip("\n")
    if framework := _framework(example) if example else "node:test":
        is_module = any(line.startswith("import") for line in imports)
        imports.append(
            f'import {{ it }} from "{framework}";\n' if is_module else f'const {{ it }} = require("{framework}");\n'
        )
    opening = f"it({json.dumps(' '.join(words))}, {'async ' if 'await' in body else ''}() => {{"
    return f"{''.join(imports)}\n{opening}\n{textwrap.indent(body, '  ')}\n}});\n".lstrip("\n")
