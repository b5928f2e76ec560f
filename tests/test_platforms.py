"""What Windows and macOS do differently, as far as Linux can show it."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from assay import processes
from assay.change import temporary, tree
from assay.checks import linters
from assay.checks.ruff import run_ruff
from assay.errors import AssayError
from assay.proof import sandbox
from assay.settings.proof import SandboxSettings
from tests.support.cli import reported

BROKEN, MENDED = "    return total / len(items)", "    return total / max(len(items), 1)"
CRASH = reported("cart.py", BROKEN, "빈 장바구니 🛒", suggestion=MENDED)


@pytest.fixture
def without_posix(repo, tmp_path):
    repo.branch({"cart.py": "RATE = 1\n"}, {"cart.py": f"def mean(total, items):\n{BROKEN}\n", "b.py": "x = missing\n"})
    (tmp_path / "tmp").mkdir()

    def run(*arguments, code=0):
        command = [sys.executable, "-P", Path(__file__).parent / "support" / "without_posix.py", *arguments]
        env = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
        done = subprocess.run([*command, "--format", "json"], cwd=repo.path, env=env, capture_output=True)
        assert done.returncode == code, done.stderr.decode()
        return json.loads(done.stdout) if done.stdout else done.stderr.decode()

    return run


def install(folder, name, text="#!/bin/sh\n"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    (folder / name).chmod(0o755)
    return str(folder / name)


def test_a_hand_off_a_review_and_a_fix_need_nothing_of_posix(without_posix, repo, tmp_path, monkeypatch):
    review = ("review", "--model", "agent", "--no-judge", "--prove")
    for task in without_posix(*review, code=4)["tasks"]:
        Path(task["answer_path"]).write_text(json.dumps({"findings": [CRASH]}))
    reviewed = without_posix(*review)
    assert {finding["path"] for finding in reviewed["findings"]} == {"b.py", "cart.py"}
    assert any("cannot run on Windows" in note for note in reviewed["notes"])

    fix = ("fix", "--yes", "--finding", next(f["id"] for f in reviewed["findings"] if f["path"] == "cart.py"))
    monkeypatch.setenv(
        "ASSAY_CHECK_COMMAND", f"grep -qF {shlex.quote(MENDED)} cart.py || exit 0; echo it is wrong >&2; exit 7"
    )
    assert without_posix(*fix, code=3)["check"] == "broken"
    monkeypatch.setenv("ASSAY_CHECK_COMMAND", f"grep -F {shlex.quote(MENDED)} cart.py")
    assert without_posix(*fix)["commit"] == repo.git("rev-parse", "HEAD")
    assert list((tmp_path / "tmp").iterdir()) == []

    install(tmp_path / "tmp" / f"{temporary.PREFIX}abcd1234", "left")
    assert [item["status"] for item in without_posix("clean")["items"] if "temporary" in item["kind"]] == ["removed"]


def test_an_agent_program_needs_nothing_of_posix(without_posix, tmp_path, monkeypatch):
    said = json.dumps({"type": "result", "result": json.dumps({"findings": [CRASH]})})
    install(tmp_path / "programs", "claude", f"#!/bin/sh\ncat >/dev/null\nprintf %s {shlex.quote(said)}\n")
    monkeypatch.setenv("PATH", str(tmp_path / "programs"), prepend=os.pathsep)
    reviewed = without_posix("review", "--model", "claude-code", "--no-judge")
    assert CRASH["title"] in [finding["title"] for finding in reviewed["findings"]]


def test_without_process_groups_taskkill_is_given_the_tree(tmp_path, monkeypatch):
    install(tmp_path / "System32", "taskkill.exe", f'#!/bin/sh\necho "$@" >{tmp_path}/asked\n')
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    monkeypatch.delattr(os, "killpg")
    with processes.start_tree(["sleep", "60"]) as process:
        processes.stop_tree(process, grace=1)
    assert ((tmp_path / "asked").read_text(), process.returncode) == (f"/F /T /PID {process.pid}\n", -9)


def test_a_program_is_found_by_its_ending_and_only_where_asked(tmp_path, monkeypatch):
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD")
    monkeypatch.chdir(Path(install(tmp_path / "checkout", "codex.exe")).parent)
    _, batch_file = (install(tmp_path / "npm", name) for name in ("codex", "codex.cmd"))
    assert processes.find_in([str(tmp_path / "npm")], "codex") == batch_file
    assert processes.find_in([str(tmp_path)], "codex") is None


def test_without_flock_a_folder_is_in_use_until_its_last_user_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(temporary, "_fcntl", None)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with temporary.in_use(tmp_path / "clone"):
        with temporary.in_use(tmp_path / "clone"), temporary.unused(tmp_path / "other"):
            pass
        with pytest.raises(TimeoutError), temporary.unused(tmp_path / "clone"):
            pass
    with temporary.unused(tmp_path / "clone"):
        assert list(tmp_path.iterdir()) == []


def test_read_only_files_are_removed(tmp_path, monkeypatch):
    def unlink(path, *, dir_fd=None, real=os.unlink):
        if not os.stat(path, dir_fd=dir_fd).st_mode & 0o200:
            raise PermissionError(path)
        real(path, dir_fd=dir_fd)

    Path(install(tmp_path / "objects", "pack")).chmod(0o444)
    monkeypatch.setattr(os, "unlink", unlink)
    temporary.remove_folder(tmp_path / "objects")
    assert not (tmp_path / "objects").exists()


@pytest.mark.parametrize(
    "path",
    ["..\\a", "C:/a", "a:stream", "src/NUL", "aux.c", "com1 .txt", ".git./config", "GIT~1/config", ".. /a", "a?"],
)
def test_a_name_that_windows_reads_differently_is_not_written_there(monkeypatch, path):
    assert tree.is_safe_path(path)
    monkeypatch.setattr(tree, "sys", SimpleNamespace(platform="win32"))
    assert not tree.is_safe_path(path)
    assert all(map(tree.is_safe_path, ("src/console.py", ".github/a b.yml", "null.c", "com10")))


@pytest.mark.parametrize("names", [("a", "a/b", "a/b/c"), ("a/b", "a")])
def test_a_file_and_a_folder_of_one_name_do_not_stop_an_export(tmp_path, names):
    tree.MemoryTree(dict.fromkeys((*names, "z"), b"text")).export(tmp_path)
    assert (tmp_path / names[0]).read_text() == (tmp_path / "z").read_text() == "text"


def test_a_linter_gets_no_more_paths_at_once_than_windows_allows(monkeypatch):
    lengths = []

    def run(command, real=subprocess.run, **options):
        lengths.append(len(subprocess.list2cmdline(command)))
        return real(command, **options)

    monkeypatch.setattr(subprocess, "run", run)
    sources = {f"{'long name ' * 20}{number}.py": "x = missing\n" for number in range(300)}
    assert sorted(problem.path for problem in run_ruff(sources)) == sorted(sources)
    assert max(lengths) < 32_767 < sum(lengths)


def test_a_batch_file_gets_short_lines_and_no_name_that_holds_a_command(tmp_path):
    script = f"#!{sys.executable} -IS\nimport json, sys\nprint(json.dumps(dict(version=1, runs=[sys.argv[1:]])))\n"
    command = [install(tmp_path, "lint.cmd", script)]
    sources = {f"{'a' * 200}{number}.js": "" for number in range(50)}
    runs = linters.run_linter(command, sources).json["runs"]
    assert [path for paths in runs for path in paths] == [f"./{path}" for path in sources]
    assert max(len(" ".join(paths)) for paths in runs) < 8_191
    with pytest.raises(AssayError, match=r"cmd\.exe would take part of \./a&b\.js"):
        linters.run_linter(command, {"a&b.js": ""})


def test_on_macos_proof_asks_for_a_wrapper(monkeypatch):
    monkeypatch.setattr(sandbox, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(sandbox.NoSandbox, match=r"needs Linux\. Set `sandbox\.wrapper`"):
        sandbox.open_sandbox(SandboxSettings())
    assert isinstance(sandbox.open_sandbox(SandboxSettings(wrapper="env")), sandbox.Wrapper)


def test_a_file_that_no_linter_could_be_given_is_named(assay, repo, monkeypatch):
    repo.branch({"a.py": "x = 1\n"}, {"aux.py": "x = missing\n", "b.py": "y = absent\n"})
    monkeypatch.setattr(tree, "sys", SimpleNamespace(platform="win32"))
    reviewed = assay("review", "-C", repo.path, "--format", "json").json
    assert [finding["path"] for finding in reviewed["findings"]] == ["b.py"]
    assert any(note.startswith("No linter read aux.py,") for note in reviewed["notes"])
