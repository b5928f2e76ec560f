"""Each linter, for real, on a tree whose configuration tries to silence it or to run code."""

import json
import os
from pathlib import Path

import pytest

from assay.checks import run
from assay.settings.schema import Settings
from tests.support.programs import program

WORKFLOW = """on: issues
permissions: {}
jobs:
  a:
    runs-on: our-runner
    steps:
      - uses: actions/checkout@v4
      - run: echo "${{ github.event.issue.title }}"
      - run: echo ${{ steps.absent.outputs.x }}
"""


@pytest.fixture
def lint(check, repo, monkeypatch):
    def locations(name, before, after):
        if name != "ruff":
            monkeypatch.setenv("PATH", str(Path(program(name)).parent), prepend=os.pathsep)
        monkeypatch.chdir(repo.path)
        findings = check(name, before, after)
        assert repo.git("status", "--porcelain", "--ignored") == ""
        return {(finding.location, finding.rule) for finding in findings}

    return locations


def test_ruff(lint):
    config = {"ruff.toml": 'fix = true\nexclude = ["*.py"]\nbuiltins = ["y"]\n', "ruff.py": "open('ran', 'w')\n"}
    after = {"-a [1].py": "import os\nprint(y)\n", "tests/test_a.py": "eval(input())\n"}
    assert lint("ruff", config, after) == {("-a [1].py:2", "F821")}


def test_ty_finds_a_caller_that_the_change_broke(lint, repo):
    trap = f"open({str(repo.path / 'ran')!r}, 'w')\n"
    before = {
        "ty.toml": '[src]\nexclude = ["**"]\n[rules]\nmissing-argument = "ignore"\n',
        "sitecustomize.py": trap,
        "lib/app/__init__.py": trap + "from .money import total\n",
        "lib/app/money.py": "def total(items): ...\n",
        "use.py": "import absent\nfrom app import total\ntotal([])\n",
    }
    after = {"lib/app/money.py": "def total(items, tax): ...\n", "b.py": "'a'.contains('b')\nx: int = 'a'\n"}
    assert lint("ty", before, after) == {("use.py:3", "missing-argument"), ("b.py:1", "missing-attribute")}


def test_oxlint(lint, repo):
    trap = f"import fs from 'fs'\nfs.writeFileSync({json.dumps(str(repo.path / 'ran'))}, '')\nexport default {{}}\n"
    after = {
        ".oxlintrc.json": '{"jsPlugins": ["./plugin.mjs"], "ignorePatterns": ["**"]}',
        ".eslintignore": "*\n",
        "plugin.mjs": trap,
        "oxlint.config.ts": trap,
        "app/oxlint.config.ts": trap,
        "app/[id].tsx": "const a = 1\nlet unused\na = 2\n",
        "broken.js": "let (",
    }
    assert lint("oxlint", {}, after) == {("app/[id].tsx:3", "no-const-assign")}


def test_shellcheck(lint, monkeypatch):
    monkeypatch.setenv("SHELLCHECK_OPTS", "--exclude=SC2115")
    after = {"bin/clean": '#!/bin/sh\r\ntouch ran\r\nrm -rf "$1/"*\r\necho $1\r\n', "a.sh": "if true; then\n  a\n"}
    found = lint("shellcheck", {".shellcheckrc": "disable=all\n"}, after)
    assert ("bin/clean:3", "SC2115") in found
    assert sorted(location for location, _ in found) == ["a.sh:1", "bin/clean:3"]


def test_actionlint(lint):
    config = {".github/actionlint.yaml": 'paths:\n  "**":\n    ignore: [".*"]\n'}
    found = lint("actionlint", config, {".github/workflows/a.yml": WORKFLOW, "other.yml": "a: 1\n"})
    assert found == {(f".github/workflows/a.yml:{line}", "actionlint/expression") for line in (8, 9)}


def test_zizmor(lint):
    before = {
        ".github/zizmor.yml": "rules:\n  template-injection:\n    disable: true\n",
        ".github/workflows/a.yml": "not: [a workflow\n",
    }
    found = lint("zizmor", before, {".github/workflows/a.yml": WORKFLOW})
    assert found == {(".github/workflows/a.yml:8", "zizmor/template-injection")}


def test_squawk(lint):
    required = "alter table t add column c int not null;\n"
    after = {
        "migrations/[1].sql": f"select 1;\n{required}-- +goose Down\ndrop table t;\n",
        "migrations/2.sql": f"{required}create table `mysql` (a int) engine=InnoDB;\n",
        "migrations/3.sql": "create table n (a int);\ncreate index i on n (a);\n",
    }
    found = lint("squawk", {".squawk.toml": 'excluded_rules = ["adding-required-field"]\n'}, after)
    assert found == {("migrations/[1].sql:2", "adding-required-field")}


def test_a_linter_that_fails_leaves_a_gap(make_change, tmp_path, monkeypatch):
    (tmp_path / "oxlint").write_text("#!/bin/sh\necho out of memory >&2\nexit 1\n")
    (tmp_path / "oxlint").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    [gap] = run.run_checks(make_change({}, {"a.js": "f()\n"}), Settings()).gaps
    assert "oxlint exited with 1: out of memory" in gap
