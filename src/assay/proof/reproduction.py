"""Running a reproduction against one version of the tree."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from assay.change.model import Change
from assay.change.temporary import private_folder
from assay.change.tree import Tree, is_safe_path
from assay.findings.record import digest
from assay.proof.dependencies import Dependencies
from assay.proof.executables import required_paths, safe_mounts
from assay.proof.output import clean_output
from assay.proof.results import RunResult, load_result, save_result
from assay.proof.runners import LANGUAGES, Recipe, RunContext, has_runner, recipe_for, why_broken
from assay.proof.sandbox import DEFAULT_ROOT, SYSTEM_PATH, Bubblewrap, Launch, Sandbox
from assay.settings.schema import Settings

# It allows nothing that a shell or an option parser would read as more than a name.
_FILENAME = re.compile(r"(?:[\w@.][\w@.+-]{0,99}/){0,20}\w[\w.+-]{0,99}", re.ASCII)
_LOADED_IMPLICITLY = ("__init__.py", "conftest.py", "sitecustomize.py", "usercustomize.py")


@dataclass(frozen=True)
class Reproduction:
    filename: str
    code: str


@dataclass(frozen=True)
class ReproductionRunner:
    change: Change
    settings: Settings
    sandbox: Sandbox
    fresh: bool = False

    def why_refused(self, reproduction: Reproduction) -> str | None:
        """Why it may not be run at all."""
        name = reproduction.filename
        if not _FILENAME.fullmatch(name) or not is_safe_path(name):
            return "its filename is not a plain relative path"
        if PurePosixPath(name).name in _LOADED_IMPLICITLY or self._is_taken(name.lower()):
            return "its file would replace or alter the code under test"
        if not self.settings.prove_command and not has_runner(name):
            return f"only {LANGUAGES} can be run without --prove-command"
        return None

    def why_pass_is_doubtful(self, reproduction: Reproduction, result: RunResult) -> str | None:
        """Why a pass under the user's own command may only mean that nothing was tried."""
        if not self.settings.prove_command or result.status != "passed":
            return None
        if "{file}" not in self.settings.prove_command:
            return "--prove-command passed, but has no {file}, so it may not have run it"
        tests = re.findall(r"^(?:async )?def (test\w*)", reproduction.code, re.MULTILINE)
        never_called = tests and all(reproduction.code.count(name) == 1 for name in tests)
        return "it only defines tests, and the command ran none" if never_called and not result.output else None

    def run(self, reproduction: Reproduction, tree: Tree, edits: Mapping[str, bytes] | None = None) -> RunResult:
        """Results are kept, so that the prompts made from them are the same when a review is run again."""
        edits = edits or {}
        recipe = self._recipe(reproduction)
        if recipe.obstacle:
            return RunResult(status="broken", obstacle=recipe.obstacle)
        launch = self._launch(recipe, reproduction.filename)
        key = digest(tree.id, edits, reproduction, launch, self.settings.sandbox, self.settings.exclude, length=32)
        earlier = load_result(key)
        if earlier and earlier.status != "broken" and not self.fresh:  # Installing something may have mended it.
            return earlier
        result = self._execute(reproduction, tree, edits, recipe, launch).but(command=recipe.command)
        if earlier and (earlier.status, earlier.obstacle) == (result.status, result.obstacle):
            return earlier
        save_result(key, result)
        return result

    @cached_property
    def _installed(self) -> Dependencies | None:
        return Dependencies(self._checkout) if isinstance(self.sandbox, Bubblewrap) else None

    @cached_property
    def _checkout(self) -> Path | None:
        return self.change.checkout.resolve() if self.change.checkout else None

    def _is_taken(self, name: str) -> bool:
        paths = (path.lower() for tree in (self.change.head, self.change.base) for path in tree.all_paths())
        return any(f"{path}/".startswith(f"{name}/") or name.startswith(f"{path}/") for path in paths)

    def _recipe(self, reproduction: Reproduction) -> Recipe:
        recipe = recipe_for(RunContext(self.change, reproduction.filename, reproduction.code, self._installed))
        if not (command := self.settings.prove_command):
            return recipe
        programs = (*_program_words(command), *recipe.programs)
        command = command.replace("{file}", reproduction.filename)
        return replace(recipe, command=command, programs=programs, sign_of_pass="", sign_of_failure="", obstacle=None)

    def _sandbox_for(self, recipe: Recipe) -> Sandbox:
        limits = self.sandbox.limits
        unset = {name: value for name, value in recipe.limits.items() if name not in limits.model_fields_set}
        return replace(self.sandbox, limits=limits.but(**unset))

    def _launch(self, recipe: Recipe, near: str) -> Launch:
        command = f"{recipe.setup}\n{recipe.command}"
        if not (installed := self._installed):
            return Launch(command, env=recipe.env)
        programs = [program for word in recipe.programs if (program := installed.program(word, near))]
        search_path = installed.search_path(near)
        wanted = [*recipe.mounts, *installed.venvs, *installed.node_modules]
        wanted += (path for program in programs for path in required_paths(program, search_path))
        # The tree stands in for the checkout, so that editable installs and workspace links lead into it.
        return Launch(
            command,
            root=self._checkout or DEFAULT_ROOT,
            mounts=tuple(filter(installed.may_lend, safe_mounts(wanted, self._checkout))),
            env={**recipe.env, "PATH": _sandbox_path(programs, installed, near)},
        )

    def _execute(
        self, reproduction: Reproduction, tree: Tree, edits: Mapping[str, bytes], recipe: Recipe, launch: Launch
    ) -> RunResult:
        with private_folder() as private:
            folder = private.resolve() / "tree"
            self._write_tree(folder, tree, edits, launch)
            if not _create(folder, reproduction.filename, reproduction.code.encode(errors="replace")):
                return RunResult(status="broken", obstacle="its file would replace or alter the code under test")
            finished = self._sandbox_for(recipe).run(folder, launch)
        changed = [file.path for file in self.change.files]
        clean = partial(clean_output, roots=(str(folder), str(launch.root)), tree=tree, changed=changed)
        # The cause is read from the raw output, which still has its timings, and is then masked like the rest.
        if cause := why_broken(reproduction.filename, recipe, finished):
            return RunResult(status="broken", output=clean(finished.output), obstacle=clean(cause))
        return RunResult(status="failed" if finished.exit_code else "passed", output=clean(finished.output))

    def _write_tree(self, folder: Path, tree: Tree, edits: Mapping[str, bytes], launch: Launch) -> None:
        folder.mkdir()
        tree.checkout(folder)
        for path, content in edits.items():
            (folder / path).write_bytes(content)
        for file in self._installed.generated if self._installed else ():
            name = file.relative_to(launch.root).as_posix()
            if not tree.is_hidden(name) and name not in self.change.by_path:
                _create(folder, name, file.read_bytes())
        # Code can print a file in any encoding, so leaving it out is the only way to keep it from a model.
        unwanted = [path for path in tree.all_paths() if tree.is_hidden(path) and is_safe_path(path)]
        unwanted += (str(path.relative_to(launch.root)) for path in launch.mounts if path.is_relative_to(launch.root))
        for name in unwanted:
            _remove(folder, name)


def _program_words(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        return [word for word in words if "{file}" not in word]
    except ValueError:  # The shell will say what is wrong with it.
        return []


def _sandbox_path(programs: list[Path], installed: Dependencies, near: str) -> str:
    """A PATH on which each program is found as it was outside, and no shim is."""
    local = [*(venv / "bin" for venv in installed.venvs), *(path / ".bin" for path in installed.modules_for(near))]
    # A relative link to a program leads to it only from the real folder.
    homes = (folder for program in programs for folder in (program.parent, program.parent.resolve()))
    folders = [str(folder) for folder in (*homes, *local)]
    own = [folder for folder in folders if folder not in SYSTEM_PATH.split(os.pathsep)]
    return os.pathsep.join(dict.fromkeys([*own, SYSTEM_PATH]))


def _is_free_of_links(folder: Path, name: str) -> bool:
    """Whether none of the folders above the file is a symbolic link."""
    return not any((folder / parent).is_symlink() for parent in PurePosixPath(name).parents)


def _create(folder: Path, name: str, content: bytes) -> bool:
    if not _is_free_of_links(folder, name):
        return False
    try:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as file:
            file.write(content)
    except (FileExistsError, NotADirectoryError):
        return False
    return True


def _remove(folder: Path, name: str) -> None:
    path = folder / name
    if not _is_free_of_links(folder, name) or not os.path.lexists(path):
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
