"""JavaScript and TypeScript: Vitest, Jest, tsx or Node itself."""

import re
from pathlib import PurePosixPath

from assay.proof.runners.recipe import Recipe, RunContext, in_folder, write_file

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")

_COMMANDS = {
    "vitest": "vitest run --globals --no-coverage",
    "jest": "jest --runInBand --coverage=false --watchman=false --runTestsByPath",
}
_CONFIGS = {"vitest": ("vitest.config.*", "vitest.workspace.*"), "jest": ("jest.config.*",)}
_PRELOAD = "/tmp/assay-preload.cjs"
# node_modules is read-only here, and a fresh install has no folders in it to mount writable ones over.
# Vite compiles its config into .vite-temp; told that it has no permission, it writes beside the config instead.
# Vitest saves its timings there too, and early versions have no flag to stop that.
_SPARE_NODE_MODULES = r"""const fs = require("fs").promises;
for (const [name, original] of Object.entries({ mkdir: fs.mkdir, writeFile: fs.writeFile })) {
  fs[name] = async (path, ...rest) => {
    if (/node_modules.\.vite-temp/.test(path)) throw Object.assign(new Error("read-only"), { code: "EACCES" });
    if (!/node_modules.\.(vite.)?vitest/.test(path)) return original(path, ...rest);
  };
}
"""


def recipe(context: RunContext) -> Recipe:
    tool = _tool(context)
    folder = _folder(context, tool)
    # Jest loads ES modules only with this flag, which projects put in their test script.
    flag = "--experimental-vm-modules"
    options = f" {flag}" if flag in context.text(folder / "package.json") else ""
    bins = "".join(f':"$PWD"/{parent}/node_modules/.bin' for parent in (folder, *folder.parents))
    if tool in _COMMANDS:
        sign_of_pass = r"^ *Tests:? .*\b[1-9]\d* passed"
    else:
        sign_of_pass = r"^[#ℹ] pass [1-9]" if "node:test" in context.code else ""
    return Recipe(
        in_folder(folder, f"{_COMMANDS.get(tool, tool)} {context.file.relative_to(folder)}"),
        programs=("node",),
        setup=f"""export PATH="$PATH"{bins}
{write_file(_PRELOAD, _SPARE_NODE_MODULES)} && export NODE_OPTIONS='--require {_PRELOAD}{options}'""",
        env={"CI": "1"},
        sign_of_pass=sign_of_pass,
        sign_of_failure=r"^ *(?:Tests:? .*\b[1-9]\d* failed|Errors +[1-9])" if tool in _COMMANDS else "",
    )


def _tool(context: RunContext) -> str:
    code = context.code
    if re.search(r"""["']vitest["']""", code):
        return "vitest"
    if "@jest/globals" in code:
        return "jest"
    if re.search(r"^\s*(?:describe|it|test)[.(]", code, re.MULTILINE) and "node:test" not in code:
        # A workspace may have both, each for some of its packages.
        installed = [tool for tool in _COMMANDS if _is_installed(context, tool)]
        if installed:
            return max(installed, key=lambda tool: [len(path.parts) for path in _set_up_in(context, tool)[:1]])
    return "tsx" if context.filename.endswith(("ts", "tsx", "jsx")) and _is_installed(context, "tsx") else "node"


def _is_installed(context: RunContext, tool: str) -> bool:
    modules = context.installed.modules_for(context.filename) if context.installed else []
    return any((folder / ".bin" / tool).exists() for folder in modules)


def _folder(context: RunContext, tool: str) -> PurePosixPath:
    """Where the project runs the tool. Many workspaces set it up once, at the root, for all their packages."""
    own = _set_up_in(context, tool) if tool in _COMMANDS else []
    return next(iter([*own, *context.folders_with("package.json")]), PurePosixPath())


def _set_up_in(context: RunContext, tool: str) -> list[PurePosixPath]:
    """The folders above the reproduction that configure the tool or have a script for it, the nearest first."""
    in_manifest = rf'"{tool}"\s*:\s*\{{|"test[^"\n]*"\s*:\s*"[^"\n]*\b{tool}\b'
    files = context.files_above(*_CONFIGS[tool])
    files += (path for path in context.files_above("package.json") if re.search(in_manifest, context.text(path)))
    if tool == "vitest":
        files += (path for path in context.files_above("vite.config.*") if re.search(r"\btest\s*:", context.text(path)))
    return sorted((path.parent for path in files), key=lambda folder: -len(folder.parts))
