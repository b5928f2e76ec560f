"""A defect is proven in a real project of each kind, and a run that tested nothing is never taken for a result."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from assay.proof.trials import mark_proven
from assay.report.excerpts import short_transcript
from tests.support.programs import TOOLS, missing, program
from tests.support.proving import put_on_path

SKIPPED = "a test was skipped"
DEBIAN_JARS = Path("/usr/share/maven-repo")


def assert_proven(trial, message):
    assert trial.comparison == "base", f"{trial.head}\n{trial.base}"
    excerpt = "\n".join(short_transcript(mark_proven(trial).proof, 6))
    assert message in excerpt, trial.head.output


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def python_project(make_change):
    files = {
        "backend/pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-q --color=yes"\n',
        "backend/divisor.txt": "2",
        "backend/calc.py": "half = lambda n: n / int(open('divisor.txt').read())\n",
    }
    return make_change(files, {"backend/calc.py": files["backend/calc.py"].replace("/", "//")})


def test_pytest_in_a_subfolder(attempt, python_project):
    code = "import calc\ndef test_it():\n    assert calc.half(1) == 0.5\n"
    trial = attempt(python_project, "backend/tests/test_half.py", code)
    assert_proven(trial, "assert 0 == 0.5")
    assert "1 failed in ..." in trial.head.output


@pytest.mark.parametrize(
    ("code", "command"),
    [
        ("import pytest\ndef test_other(): pass\ndef test_it(): pytest.skip()\n", None),
        ("import pytest\npytest.importorskip('absent')\ndef test_it(): pass\n", None),
        ("import pytest\n@pytest.mark.xfail\ndef test_it(): assert False\n", None),
        ("import unittest\nraise unittest.SkipTest('later')\n", None),
        (
            "import unittest\nclass T(unittest.TestCase):\n def test_it(self): self.skipTest('later')\n",
            "python3 -m unittest {file}",
        ),
    ],
)
def test_a_skipped_python_test(attempt, python_project, code, command):
    assert attempt(python_project, "backend/test_half.py", code, prove_command=command).head.obstacle == SKIPPED


@pytest.fixture
def install_node_tools(monkeypatch):
    put_on_path(monkeypatch, "node")
    modules = TOOLS / "node-runners" / "node_modules"
    if not modules.is_dir():
        missing("jest")
    return lambda folder: (folder / "node_modules").symlink_to(modules)


def test_jest_in_a_subfolder(attempt, make_change, repo, install_node_tools):
    files = {
        "frontend/package.json": json.dumps({"jest": {"moduleNameMapper": {"^@/(.*)": "<rootDir>/src/$1"}}}),
        "frontend/src/calc.js": "exports.half = n => n / 2",
    }
    change = make_change(files, {"frontend/src/calc.js": "exports.half = n => n >> 1"})
    install_node_tools(repo.path / "frontend")
    code = "test('half', () => expect(require('@/calc').half(1)).toBe(0.5))\n"
    name = "frontend/src/half.test.js"
    assert_proven(attempt(change, name, code), "Received: 0")
    assert attempt(change, name, code.replace("test", "test.skip") + "test('b', () => {})").head.obstacle == SKIPPED


@pytest.mark.parametrize("configured", [".", "packages/app"])
def test_vitest_in_a_workspace(attempt, make_change, repo, install_node_tools, configured):
    source = "packages/calc/lib/index.js"
    files = {
        "package.json": json.dumps({"workspaces": ["packages/*"]}),
        f"{configured}/vitest.config.ts": """import { defineConfig } from 'vitest/config'
export default defineConfig({ resolve: { alias: { '~': __dirname } }, test: { setupFiles: ['./setup.js'] } })""",
        f"{configured}/setup.js": "globalThis.expected = 0.5",
        f"{configured}/one.js": "export default 1",
        "packages/app/package.json": "{}",
        "packages/calc/package.json": json.dumps({"type": "module", "main": "lib/index.js"}),
        source: "export const half = n => n / 2",
    }
    change = make_change(files, {source: "export const half = n => n >> 1"})
    install_node_tools(repo.path)
    # As pnpm does it: the link is in the package that depends on it.
    repo.write({source: "unsaved(", "packages/app/node_modules/@shop/.keep": ""})
    (repo.path / "packages/app/node_modules/@shop/calc").symlink_to("../../../calc")
    code = """import { expect, test } from 'vitest'
import { half } from '@shop/calc'
import one from '~/one.js'
test('half', () => expect(half(one)).toBe(globalThis.expected))"""
    name = "packages/app/half.test.ts"
    assert_proven(attempt(change, name, code), "expected +0 to be 0.5")
    assert attempt(change, name, code.replace("test(", "test.skip(")).head.obstacle == SKIPPED


def test_a_test_tool_that_cannot_start_has_not_found_a_failure(attempt, make_change, repo, install_node_tools):
    change = make_change({"package.json": "{}", "jest.config.js": ""}, {"jest.config.js": "throw new Error('unset')"})
    install_node_tools(repo.path)
    assert attempt(change, "a.test.js", "test('a', () => {})").head.obstacle == "it failed, but not in a test"


def test_a_workspace_program_does_not_bring_the_checkouts_sources(attempt, make_change, repo, monkeypatch):
    put_on_path(monkeypatch, "node")
    script = "#!/usr/bin/env node\nrequire('assert').equal(require('../lib/half')(1), 0.5)"
    repo.write({"tool/bin/check": script})
    (repo.path / "tool/bin/check").chmod(0o755)
    change = make_change({"tool/lib/half.js": "module.exports = n => n / 2"}, {"tool/lib/half.js": "exports.x = 1"})
    (repo.path / "node_modules/.bin").mkdir(parents=True)
    (repo.path / "node_modules/.bin/check").symlink_to("../../tool/bin/check")
    assert attempt(change, "repro.js", "", prove_command="check {file}").comparison == "base"


@pytest.mark.parametrize(
    ("code", "obstacle"),
    [
        ("test('a', () => {}); test('b', t => t.skip())", SKIPPED),
        ("test('a', () => {}); test.describe.skip('b', () => {})", SKIPPED),
        ("test('a', { todo: true }, () => { throw new Error() })", SKIPPED),
        ("", "it ran no test"),
    ],
)
def test_a_node_test_that_did_not_run(attempt, python_project, monkeypatch, code, obstacle):
    put_on_path(monkeypatch, "node")
    assert attempt(python_project, "a.test.js", f"const test = require('node:test'); {code}").head.obstacle == obstacle


def test_the_message_of_a_node_error_survives_long_output(attempt, make_change, monkeypatch):
    put_on_path(monkeypatch, "node")
    change = make_change({"calc.js": "exports.half = n => n / 2"}, {"calc.js": "exports.half = n => n >> 1"})
    code = """const noise = () => console.error('working\\n'.repeat(900));
noise(); process.on('uncaughtException', error => { console.error(error); noise(); process.exitCode = 1 });
require('assert').equal(require('./calc').half(1), 0.5, 'half was rounded')"""
    assert_proven(attempt(change, "repro.js", code), "half was rounded")


def test_go_in_a_subfolder(attempt, make_change, monkeypatch, pytestconfig):
    if cache := getattr(pytestconfig, "cache", None):  # Compiling Go's own library is most of this test's time.
        monkeypatch.setattr("assay.proof.runners.go.data_folder", lambda: cache.mkdir("go"))
    put_on_path(monkeypatch, "go")
    source = "package calc\n\nfunc Half(n int) float64 { return %s }\n"
    before = {"api/go.mod": "module example.test/m\n\ngo 1.20\n", "api/calc/calc.go": source % "float64(n) / 2"}
    change = make_change(before, {"api/calc/calc.go": source % "float64(n / 2)"})
    code = 'package calc\nimport "testing"\nfunc TestHalf(t *testing.T) { if Half(1) != 0.5 { t.Fatal("rounded") } }\n'
    name = "api/calc/half_test.go"
    assert_proven(attempt(change, name, code), "rounded")
    assert attempt(change, name, code.replace("Half(1)", "Gone(1)")).head.status == "broken"
    assert attempt(change, name, code.replace("Fatal", "Skip")).head.obstacle == SKIPPED


@pytest.fixture
def cargo_home(tmp_path, monkeypatch):
    """A home into which cargo has downloaded the crate `two` from a mirror, and which holds a token."""
    cargo = program("cargo")
    home, scratch = tmp_path / "cargo", tmp_path / "scratch"
    monkeypatch.setenv("CARGO_HOME", str(home))
    manifest = '[package]\nname = "two"\nversion = "1.0.0"\n'
    write(scratch, {"two-1.0.0/Cargo.toml": manifest, "two-1.0.0/src/lib.rs": "pub const TWO: i32 = 2;"})
    with tarfile.open(scratch / "download", "w:gz") as archive:
        archive.add(scratch / "two-1.0.0", "two-1.0.0")
    crate = (scratch / "download").read_bytes()
    entry = {"name": "two", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    mirror = "sparse+http://127.0.0.1:9/"
    config = f'[source.crates-io]\nreplace-with = "mirror"\n[registries.mirror]\nindex = "{mirror}"\ntoken = "tweet"\n'
    write(home, {"config.toml": config, "credentials.toml": '[registry]\ntoken = "tweet"\n'})
    # Cargo names the folder by a hash of its own. Its log shows where it looks.
    write(scratch, {"Cargo.toml": manifest.replace("two", "app") + '[dependencies]\ntwo = "1"\n', "src/lib.rs": ""})
    verbose = {**os.environ, "CARGO_LOG": "trace"}
    log = subprocess.run([cargo, "fetch", "--offline"], cwd=scratch, env=verbose, capture_output=True, text=True).stderr
    index = home / "registry/index" / re.search(r"127\.0\.0\.1-[0-9a-f]{16}", log)[0]
    write(index, {"config.json": '{"dl": "http://127.0.0.1:9"}'})
    write(index, {".cache/3/t/two": f"\3\2\0\0\0etag: 1\0{entry['vers']}\0{json.dumps(entry)}\0"})
    (home / "registry/cache" / index.name).mkdir(parents=True, exist_ok=True)
    (home / "registry/cache" / index.name / "two-1.0.0.crate").write_bytes(crate)
    return home


def test_cargo_in_a_workspace(attempt, make_change, cargo_home):
    source = "pub fn half(n: i32) -> f64 { %s }\n"
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\nautotests = false\n'
    before = {
        "engine/Cargo.toml": '[workspace]\nmembers = ["calc"]\nresolver = "2"\n',
        "engine/calc/Cargo.toml": manifest + '[dependencies]\ntwo = "1"\n',
        "engine/calc/src/lib.rs": source % "n as f64 / two::TWO as f64",
    }
    change = make_change(before, {"engine/calc/src/lib.rs": source % "(n / two::TWO) as f64"})
    name, code = "engine/calc/tests/half.rs", '#[test]\nfn half() { assert_eq!(calc::half(1), 0.5, "rounded") }\n'
    assert_proven(attempt(change, name, code), "rounded")
    assert attempt(change, name, f"#[test] fn other() {{}}\n#[ignore]\n{code}").head.obstacle == SKIPPED
    assert "compiled" in attempt(change, name, code.replace("half(1)", "gone(1)")).head.obstacle
    assert "`tests` folder" in attempt(change, "engine/calc/src/half.rs", code).head.obstacle
    search = f"grep -rls tweet {cargo_home} $CARGO_HOME; ls {cargo_home} # {{file}}"
    assert attempt(change, name, code, prove_command=search).head.output == "registry"
    shutil.rmtree(cargo_home / "registry/cache")
    assert attempt(change, name, f"{code}\n").head.status == "broken"


CALC = "package shop;\npublic class Calc { public static double half(int n) { return n / %s; } }\n"
JAVA_TEST = """package shop;
public class HalfTest {
    @org.junit.Test public void half() { org.junit.Assert.assertEquals("rounded", 0.5, Calc.half(1), 0); }
}
"""
JAVA_TEST_PATH = "server/app/src/test/java/shop/HalfTest.java"
CALC_PATH = "server/calc/src/main/java/shop/Calc.java"


@pytest.fixture
def java_home_folder(tmp_path, monkeypatch):
    """Only Debian's packages bring Maven's plugins and JUnit without a download, so CI may lack them too."""
    if not (DEBIAN_JARS / "org/apache/maven/plugins/maven-surefire-plugin").is_dir():
        pytest.skip("Maven's plugins are not installed; `make java-tools` installs them")
    settings = f"<settings><localRepository>{DEBIAN_JARS}</localRepository><!-- tweet --></settings>"
    write(tmp_path / "user", {".m2/settings.xml": settings, ".gradle/gradle.properties": "password=tweet"})
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("GRADLE_USER_HOME", raising=False)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", os.pathsep.join(["/usr/bin", os.environ["PATH"]]))
    return tmp_path / "user"


def pom(name, body):
    own = "<groupId>shop</groupId><artifactId>%s</artifactId><version>1</version>"
    parent = "" if name == "parent" else f"<parent>{own % 'parent'}</parent>"
    return f"<project><modelVersion>4.0.0</modelVersion>{parent}{own % name}{body}</project>"


def test_maven_with_modules(attempt, make_change, java_home_folder):
    plugins = "".join(
        f"<plugin><artifactId>{folder.name}</artifactId><version>{newest_version(folder)}</version></plugin>"
        for name in ("compiler", "resources", "surefire")
        for folder in [DEBIAN_JARS / f"org/apache/maven/plugins/maven-{name}-plugin"]
    )
    needs = "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>"
    parent = f"""<packaging>pom</packaging><modules><module>calc</module><module>app</module></modules>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
</properties><build><plugins>{plugins}</plugins></build>"""
    dependencies = needs % ("shop", "calc", "1") + needs % ("junit", "junit", "4.x")
    before = {
        "server/pom.xml": pom("parent", parent),
        "server/calc/pom.xml": pom("calc", ""),
        "server/app/pom.xml": pom("app", f"<dependencies>{dependencies}</dependencies>"),
        CALC_PATH: CALC % "2.0",
    }
    change = make_change(before, {CALC_PATH: CALC % "2"})
    assert_proven(attempt(change, JAVA_TEST_PATH, JAVA_TEST), "rounded expected:<0.5> but was:<0.0>")
    assert attempt(change, JAVA_TEST_PATH, JAVA_TEST.replace("@", "@org.junit.Ignore @")).head.obstacle == SKIPPED
    assert "compiled" in attempt(change, JAVA_TEST_PATH, JAVA_TEST.replace("Calc", "Gone")).head.obstacle
    search = f"grep -rls tweet {java_home_folder} ~/.m2; ls /etc/maven # {{file}}"
    assert attempt(change, JAVA_TEST_PATH, JAVA_TEST, prove_command=search).head.output == "logging\nm2.conf"


def newest_version(folder):
    return max((path.name for path in folder.iterdir()), key=lambda name: [int(part) for part in name.split(".")])


def test_gradle_with_subprojects(attempt, make_change, java_home_folder):
    if not shutil.which("gradle"):
        pytest.skip("Gradle is not installed; `make java-tools` installs it")
    build = """subprojects { apply plugin: 'java' }
project(':app') { dependencies {
    implementation project(':calc')
    testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
} }"""
    before = {"server/settings.gradle": "include 'calc', 'app'", "server/build.gradle": build, CALC_PATH: CALC % "2.0"}
    change = make_change(before, {CALC_PATH: CALC % "2"})
    assert_proven(attempt(change, JAVA_TEST_PATH, JAVA_TEST), "rounded expected:<0.5> but was:<0.0>")


def test_a_limit_that_the_user_set_holds_for_a_build_too(attempt, python_project):
    def memory_limit(filename, **settings):
        return attempt(python_project, filename, "", prove_command="ulimit -d # {file}", **settings).head.output

    assert [memory_limit("a.py"), memory_limit("A.java")] == [str(2048 * 1024), str(4096 * 1024)]
    assert memory_limit("B.java", sandbox={"memory_mb": 2048}) == str(2048 * 1024)
