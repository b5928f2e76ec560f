import sys

import pytest

from assay.change.secrets import MASK
from assay.findings.finding import Finding
from assay.findings.proof import Proof
from assay.fix.regression_code import with_free_names
from assay.fix.regression_test import regression_test, verified_tests
from assay.models.task import Outcome
from assay.proof.reproduction import ReproductionRunner
from assay.proof.sandbox import open_sandbox
from assay.settings.schema import Settings
from tests.support.proving import put_on_path

RIGHT, WRONG = "def half(n):\n    return n / 2\n", "def half(n):\n    return n // 2\n"
SCRIPT = "import calc\n\nassert calc.half(1) == 0.5\n"


def proven(path, filename, code="", title="Assay: the fraction is lost"):
    return Finding(title=title, path=path, proof=Proof(filename=filename, code=code, status="proven"))


@pytest.mark.parametrize(
    ("source", "written", "others", "expected"),
    [
        ("calc.py", "repro.py", "", "tests/test_calc_@.py"),
        ("src/p/calc.py", "r.py", "tests/conftest.py tests/e2e/test_calc.py test/test_a.py", "test/test_calc_@.py"),
        ("src/p/b/calc.py", "r.py", "tests/test_a.py tests/a/test_x.py tests/b/test_y.py", "tests/b/test_calc_@.py"),
        ("p/calc.py", "r.py", "tests/a_test.py tests/test_b.py tests/test_c.py", "tests/test_calc_@.py"),
        ("p/b/calc.py", "r.py", "p/a/tests/test_x.py", "p/b/tests/test_calc_@.py"),
        ("b/calc.js", "r.js", "b/dateParser.test.js test/x/y/calc.test.js", "b/calcFractionIsLost.test.js"),
        ("p/b/calc.py", "r.py", "p/a/x_test.py", "p/b/calc_@_test.py"),
        ("b/calc.py", "r.py", "a/setup.py a/test/test_calc.py b/setup.py", "b/test/test_calc_@.py"),
        ("src/b/calc.ts", "r.mjs", "src/a/x.spec.ts", "src/b/calc-@.spec.ts"),
        ("src/b/calc.js", "r.js", "src/a/__tests__/x.test.js", "src/b/__tests__/calc-@.test.js"),
        ("src/b/calc.js", "r.js", "__tests__/x.js __tests__/helpers.js", "__tests__/calc-@.js"),
        ("ui/calc.tsx", "r.tsx", "ui/package.json ui/test/x.test.ts test/calc.spec.js", "ui/test/calc-@.test.tsx"),
        ("api/m/calc.go", "api/m/assay_test.go", "api/go.mod api/a/x_test.go", "api/m/calc_@_test.go"),
        ("c/src/lib.rs", "c/tests/repro.rs", "Cargo.toml c/Cargo.toml", "c/tests/@.rs"),
        ("m/src/main/java/Calc.java", "m/R.java", "m/pom.xml", "m/src/test/java/CalcFractionIsLostTest.java"),
    ],
)
def test_it_is_placed_and_named_as_the_projects_tests_are(make_change, repo, source, written, others, expected):
    change = make_change(dict.fromkeys(others.split(), ""), {source: "x"})
    words = "fraction-is-lost" if "-@" in expected else "fraction_is_lost"
    assert regression_test(proven(source, written), change, repo.path).path == expected.replace("@", words)


def test_no_file_is_overwritten(make_change, repo):
    change = make_change({"tests/test_calc_fraction_is_lost.py": ""}, {"calc.py": WRONG})
    repo.write({"tests/test_calc_fraction_is_lost_2.py": "not committed"})
    test = regression_test(proven("calc.py", "r.py"), change, repo.path, ["tests/test_calc_fraction_is_lost_3.py"])
    assert test.path == "tests/test_calc_fraction_is_lost_4.py"


def test_names_say_what_is_guarded(make_change, repo):
    change = make_change({"src/test/java/p/OtherTests.java": ""}, {"calc.go": "", "calc.py": ""})

    def made(*arguments, **options):
        return regression_test(proven(*arguments, **options), change, repo.path)

    java = made("Calc.java", "AssayTest.java", "package p.q;\nclass AssayTest { @Test void keepsHalves() {} }")
    assert java.path == "src/test/java/p/q/CalcKeepsHalvesTests.java" and "class CalcKeepsHalvesTests " in java.code
    go = made("calc.go", "r_test.go", "func TestAssayRepro(t *testing.T) {}", title="Crashes on Windows")
    assert (go.path, go.code[:26]) == ("calc_crashes_on_windows_case_test.go", "func TestCrashesOnWindows(")
    assert made("calc.py", "r.py", title="소수 부분을 잃음 ../..").path == "tests/test_calc_regression.py"
    assert made("calc.rb", "r.rb") is None


class Answering:
    def __init__(self, code):
        self.code, self.prompts = code, []

    def ask(self, tasks):
        self.prompts += [task.prompt for task in tasks]
        return [Outcome(task, "id", None if self.code is None else task.schema(code=self.code)) for task in tasks]


@pytest.fixture
def verify(monkeypatch, make_change):
    put_on_path(monkeypatch, "bwrap")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)

    def run(finding, files, fixed, model=None):
        change = make_change({"README": ""}, files)
        runner = ReproductionRunner(change, Settings(), open_sandbox(Settings().sandbox))
        return verified_tests([finding], runner, {finding.path: fixed.encode()}, model)[0]

    return run


def test_a_script_becomes_a_test_without_a_model(verify, repo):
    attempt = verify(proven("calc.py", "repro.py", SCRIPT), {"calc.py": WRONG}, RIGHT)
    assert attempt.test.code == "import calc\n\n\ndef test_fraction_is_lost():\n    assert calc.half(1) == 0.5\n"
    assert repo.git("status", "--porcelain") == ""


def test_imports_work_from_the_new_place(verify, monkeypatch):
    put_on_path(monkeypatch, "node")
    files = {"src/calc.js": "exports.half = n => n >> 1;\n", "test/unit/a.test.js": "require('node:test');\n"}
    code = "const assert = require('assert');\nconst { half } = require('./src/calc');\nassert.equal(half(1), 0.5);\n"
    attempt = verify(proven("src/calc.js", "repro.js", code), files, "exports.half = n => n / 2;\n")
    assert attempt.test, attempt
    assert "require('../../src/calc')" in attempt.test.code and 'it("fraction is lost"' in attempt.test.code


def test_a_test_under_another_name_is_not_wrapped_in_a_second_one(verify, monkeypatch):
    put_on_path(monkeypatch, "node")
    files = {"calc.js": "exports.half = n => n >> 1;\n", "test/a.test.js": "require('node:test');\n"}
    code = "const check = require('node:test');\ncheck('x', () => require('assert').ok(require('./calc').half(1)));\n"
    attempt = verify(proven("calc.js", "repro.js", code), files, "exports.half = n => n / 2;\n")
    assert attempt.test, attempt
    assert attempt.test.code == code.replace("./calc", "../calc")


@pytest.mark.parametrize(
    ("files", "code", "fixed", "why"),
    [
        ({}, SCRIPT, WRONG + "\n", "after the fix, the test failed"),
        ({"calc.py": RIGHT}, SCRIPT, RIGHT, "before the fix, the test passed"),
        ({}, "import absent\n" + SCRIPT, RIGHT, "could not run"),
        ({}, f"{SCRIPT}key = '{MASK}'\n", RIGHT, "secret"),
        ({}, f"# Written for Assay\n{SCRIPT}", RIGHT, "mentions Assay"),
        ({".gitignore": "tests/\n"}, SCRIPT, RIGHT, "Git ignores"),
    ],
)
def test_one_that_shows_nothing_or_does_not_belong_is_left_out(verify, files, code, fixed, why):
    attempt = verify(proven("calc.py", "repro.py", code), {"calc.py": WRONG} | files, fixed)
    assert attempt.test is None and why in attempt.why_not


def test_a_crate_that_lists_its_tests_by_hand_gets_none(verify):
    files = {"Cargo.toml": "[package]\nautotests = false\n", "src/lib.rs": ""}
    assert "never run" in verify(proven("src/lib.rs", "tests/r.rs"), files, "").why_not


CASE = "import unittest\nimport calc\n\nclass TestHalf(unittest.TestCase):\n    def test_half(self):\n        {}\n"


@pytest.mark.parametrize(
    ("answer", "why_not"),
    [(CASE.format("assert calc.half(1)"), ""), (CASE.format("pass"), "the test passed"), (None, "no usable rewrite")],
)
def test_a_models_rewrite_meets_the_same_demands(verify, answer, why_not):
    model, files = Answering(answer), {"calc.py": WRONG, "tests/test_a.py": CASE.format("'the example'")}
    attempt = verify(proven("calc.py", "repro.py", SCRIPT), files, RIGHT, model)
    assert (attempt.test and attempt.test.code) == (None if why_not else answer) and why_not in attempt.why_not
    assert "'the example'" in model.prompts[0]


def test_go_tests_of_one_package_get_names_of_their_own():
    code = "func init() {}\nfunc check() { t.check() }\nfunc TestHalf(t *testing.T) { check() }\n"
    renamed = with_free_names(code, [code, "func TestHalf2(t *testing.T) {}\n"])
    assert renamed == "func init() {}\nfunc check2() { t.check() }\nfunc TestHalf3(t *testing.T) { check2() }\n"
