"""Real reproductions, in the real sandbox."""

import venv

import pytest

from assay.change.secrets import MASK
from assay.proof.executables import locate_program, required_paths, safe_mounts
from tests.support.proving import put_on_path

PACKAGE = {"pyproject.toml": "", "src/calc/__init__.py": "def half(n):\n    return n / 2\n"}
FLOORED = {"src/calc/__init__.py": "def half(n):\n    return n // 2\n"}
CHECK = "import calc\nassert calc.half(1) == 0.5\n"


def make_venv(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/python*/site-packages"))


@pytest.mark.parametrize("command", [None, ".venv/bin/python {file}", "cd . && python '{file}'"])
def test_the_reviewed_code_wins_over_an_installed_copy(attempt, make_change, repo, command):
    change = make_change(PACKAGE, FLOORED)
    packages = make_venv(repo.path / ".venv")
    (packages / "calc.py").write_text("half = lambda n: 0.5")
    (packages / "dependency.py").write_text("")
    repo.write({"src/calc/_version.py": "", "src/calc/local_settings.py": "", **dict.fromkeys(FLOORED, "unsaved(")})
    code = "import dependency, calc._version, os\nassert not os.path.exists('src/calc/local_settings.py')\n" + CHECK
    assert attempt(change, "repro.py", code, prove_command=command).comparison == "base"


@pytest.mark.parametrize(
    ("command", "code", "status"),
    [
        ("true", CHECK, "broken"),
        ("python3 repro.py", CHECK, "failed"),
        ("python3 {file}", "def test_it():\n    assert False\n", "broken"),
        ("python3 {file}", "def test_it():\n    pass\ntest_it()\n", "passed"),
    ],
)
def test_a_command_that_ran_nothing_does_not_refute(attempt, make_change, command, code, status):
    assert attempt(make_change(PACKAGE, FLOORED), "repro.py", code, prove_command=command).head.status == status


def test_an_editable_install_leads_into_the_reviewed_tree(attempt, make_change, repo):
    change = make_change({"lib/calc.py": "half = lambda n: n / 2"}, {"lib/calc.py": "half = lambda n: n // 2"})
    (make_venv(repo.path / "venv") / "editable.pth").write_text(str(repo.path / "lib"))
    code = "import calc\ndef test_without_pytest():\n    assert calc.half(1) == 0.5\n"
    assert attempt(change, "test_it.py", code).comparison == "base"


def test_node_with_dependencies_and_workspace_links(attempt, make_change, repo, monkeypatch):
    put_on_path(monkeypatch, "node")
    path = "packages/calc/index.js"
    change = make_change({path: "exports.half = n => n / 2"}, {path: "exports.half = n => n >> 1"})
    repo.write({"node_modules/one/index.js": "module.exports = 1"})
    (repo.path / "node_modules/calc").symlink_to("../packages/calc")
    code = """const assert = require('node:assert');
assert.throws(() => require('node:fs').writeFileSync('node_modules/new', ''), /EROFS/);
require('node:test')('half', () => assert.equal(require('calc').half(require('one')), 0.5));"""
    trial = attempt(change, "half.test.js", code)
    assert (trial.comparison, "0 == 0.5" in trial.head.output) == ("base", True), trial
    for broken in ("require('nowhere')", "let ("):
        assert attempt(change, "half.test.js", broken).head.status == "broken"
    assert attempt(change, "half.test.js", "JSON.parse('{')").head.status == "failed"


def test_a_filename_cannot_escape_or_replace_code(attempt, make_change, repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.path / "link").symlink_to(tmp_path / "outside")
    change = make_change(PACKAGE, FLOORED)
    names = ["../x.py", f"{tmp_path}/outside/x.py", "link/x.py", ".git/x.py", "a b.py", "$(id).py", "-c.py", "", "src"]
    for name in [*names, "SRC/calc/__init__.py", "src/__init__.py", "pyproject.toml/x.py", "x.rb"]:
        head = attempt(change, name, CHECK).head
        assert (head.status, head.output) == ("broken", ""), name
    assert not list((tmp_path / "outside").iterdir())


def test_a_committed_link_is_not_lent_as_a_dependency(attempt, make_change, repo, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/canary").write_text("tweet")
    (repo.path / "node_modules").symlink_to(tmp_path / "private")
    trial = attempt(make_change(PACKAGE, FLOORED), "repro.py", "print(open('node_modules/canary').read())")
    assert "FileNotFoundError" in trial.head.output


def test_output_holds_no_secret_and_no_excluded_file(attempt, make_change):
    password = "q7Zr" + "81LmXw" + "05TtbK"
    files = PACKAGE | {"config.py": f'DB_PASSWORD = "{password}"\n', "private.txt": "tweet"}
    code = "import config\nprint(config.DB_PASSWORD)\nprint(open('private.txt').read())"
    output = attempt(make_change(files, FLOORED, exclude=["private.txt"]), "repro.py", code).head.output
    assert output.startswith(MASK) and "FileNotFoundError" in output


def test_a_program_in_the_home_folder_is_lent_without_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("bin/tool", ".local/bin/tool", ".local/lib/library", ".local/share/keyring"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("#!/bin/sh\n")
    wanted = [
        tmp_path,
        tmp_path.parent,
        *required_paths(tmp_path / "bin/tool", ""),
        *required_paths(tmp_path / ".local/bin/tool", ""),
    ]
    assert safe_mounts(wanted, None) == tuple(tmp_path / name for name in (".local/bin", ".local/lib", "bin/tool"))


def test_a_shim_is_followed_to_its_program(tmp_path):
    for name, text in {"shims/python3": "exit 1", "bin/pyenv": 'echo "$PYENV_ROOT/versions/3/bin/$2"'}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    assert locate_program("python3", str(tmp_path / "shims")) == tmp_path / "versions/3/bin/python3"
