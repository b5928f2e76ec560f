import threading
from dataclasses import replace

from assay.change.tree import MemoryTree
from assay.checks import conflicts, custom_rules, run
from assay.checks.check import Check
from assay.settings.schema import Settings

TOKEN = "ghp_" + "aB3dE6gH9" * 4
CONFLICT = "<" * 7 + " HEAD\na\n" + "=" * 7 + "\nb\n" + ">" * 7 + " topic\n"


def test_a_finding_says_where_what_and_who(check):
    [finding] = check("ruff", {"a.py": "x = 1\n"}, {"a.py": "\ufeffx = 1\r\nprint(y)\r\n"})
    assert (finding.location, finding.quote, finding.rule) == ("a.py:2", "print(y)", "F821")
    assert (finding.severity, finding.evidence, finding.sources) == ("major", "checked", ("check:ruff",))


def test_old_problems_are_quiet_when_moved_edited_or_renamed(check):
    filler = "".join(f"v{number} = {number}\n" for number in range(20))
    before = {"a.py": "print(one)\nprint(two)\nprint(three)\n", "old.py": filler + "print(four)\n"}
    after = {
        "a.py": "\n\nprint(two, 2)\nprint(one)\n",
        "b.py": "if True:\n    print(three)\n",
        "old.py": None,
        "new.py": filler + "print(four)\nprint(five)\n",
    }
    assert [finding.location for finding in check("ruff", before, after)] == ["new.py:22"]


def test_a_second_copy_of_an_old_problem_is_reported_at_the_copy(check):
    findings = check("ruff", {"a.py": "a = 1\nb = 2\nprint(x)\n"}, {"a.py": "print(x)\na = 1\nb = 2\nprint(x)\n"})
    assert [finding.location for finding in findings] == ["a.py:1"]


def test_a_removed_import_is_one_finding_on_the_lines_that_stayed(check):
    [finding] = check("ruff", {"a.py": "import os\nos.a()\nos.b()\n"}, {"a.py": "os.a()\nos.b()\n"})
    assert finding.location == "a.py:1"
    assert "Also on line 2." in finding.body


def test_repairing_a_file_does_not_make_its_old_problems_new(check):
    assert not check("ruff", {"a.py": "print(x)\ndef f(:\n"}, {"a.py": "print(x)\ndef f(): ...\n"})


def test_conflict_markers_but_not_underlines_or_examples(check):
    after = {"a.py": CONFLICT, "b.md": CONFLICT, "c.rst": "Changes\n=======\n", "d.md": f"```\n{CONFLICT}```\n"}
    assert [finding.location for finding in check("conflicts syntax", {}, after)] == ["a.py:1", "b.md:1"]


def test_a_new_secret_is_reported_and_never_shown(check):
    old, made_up = TOKEN.replace("aB3", "zZ9"), "password = " + '"Tr0ub4dor&3"\n'
    after = {"a.py": "", "b.py": f'moved = "{old}"\ntoken = "{TOKEN}"\n', "tests/test_a.py": made_up}
    [finding] = check("secrets ruff syntax", {"a.py": f'key = "{old}"\n'}, after)
    assert (finding.location, finding.title, finding.category) == ("b.py:2", "Committed GitHub token", "security")
    assert TOKEN not in finding.model_dump_json()


def test_one_secret_in_place_of_another_is_new(check):
    assert len(check("secrets", {".env": f"A={TOKEN}\n"}, {".env": f"A={TOKEN}z\n"})) == 1


def test_custom_rules_read_added_lines_of_their_paths(check):
    rule = {"id": "no-print", "pattern": r"print\(", "message": "Log it", "include": "src/", "exclude": "cli.py"}
    after = {"src/a.py": "print(1)\nprint(2)\n", "src/cli.py": "print(1)\n", "b.py": "print(1)\n"}
    [finding] = check("custom-rules", {"src/a.py": "print(1)\n"}, after, custom_rules=[rule])
    assert (finding.location, finding.rule, finding.title) == ("src/a.py:2", "no-print", "Log it")


def test_a_rule_that_never_ends_is_a_gap_and_the_others_still_run(make_change, monkeypatch):
    monkeypatch.setattr(custom_rules, "LINE_TIMEOUT", 0.3)
    rules = [{"id": "slow", "pattern": r"(a|aa)+$", "message": "m"}, {"id": "quick", "pattern": "!", "message": "m"}]
    results = run.run_checks(make_change({}, {"a.txt": "a" * 200 + "!\n"}), Settings(custom_rules=rules))
    assert [finding.rule for finding in results.findings] == ["quick"]
    assert ["`slow`" in gap for gap in results.gaps] == [True]


def test_a_crash_is_a_masked_gap(make_change, monkeypatch):
    def crash(change, settings):
        raise ValueError(TOKEN)

    monkeypatch.setattr(run, "BUILT_IN", [Check("crashing", crash), conflicts.CHECK])
    results = run.run_checks(make_change({}, {"a.txt": CONFLICT}), Settings())
    assert results.gaps == ("The crashing check failed: ValueError: [masked secret]",)
    assert len(results.findings) == 1


def test_a_hang_is_a_gap(make_change, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(run, "BUILT_IN", [Check("hanging", lambda change, settings: [str(released.wait())])])
    monkeypatch.setattr(run, "TIMEOUT", 0.01)
    results = run.run_checks(make_change({}, {"a.txt": "a\n"}), Settings())
    released.set()
    assert results.gaps == ("The hanging check did not finish within 0.01 s.",)


def test_without_the_source_the_diff_is_still_checked(make_change):
    change = make_change({}, {"a.py": f"{CONFLICT}x = '{TOKEN}'\n"})
    results = run.run_checks(replace(change, base=MemoryTree({}), head=MemoryTree({}), source_read=False), Settings())
    assert [finding.quote for finding in results.findings] == ["x = '[masked secret]'", "<" * 7 + " HEAD"]
    assert results.notes


def test_excluded_files_are_not_checked(make_change):
    change = make_change({}, {"private/a.py": f"print(y, '{TOKEN}')\n"}, exclude=["private/"])
    assert run.run_checks(change, Settings())._replace(ran=()) == run.CheckResults()


def test_a_missing_program_is_listed_and_leaves_no_gap(make_change, monkeypatch):
    monkeypatch.setattr(run, "BUILT_IN", [Check("absent", None, program="assay-absent", install="Get it.")])
    assert run.available_checks() == [("absent", False, "Get it.")]
    assert run.run_checks(make_change({}, {"a.txt": "a\n"}), Settings())._replace(ran=()) == run.CheckResults()


def test_an_installed_package_can_add_a_check(make_change, tmp_path, monkeypatch):
    info = tmp_path / "site" / "extra-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[assay.checks]\ncount = extra_check:find\nbroken = extra_check:absent\n")
    (info.parent / "extra_check.py").write_text(
        "from assay.findings.finding import Finding\n"
        "def find(change, settings):\n"
        "    yield Finding(title=f'{len(change.files)} file', severity='minor')\n"
    )
    monkeypatch.syspath_prepend(info.parent)
    results = run.run_checks(make_change({}, {"a.txt": "a\n"}), Settings())
    assert [(finding.title, finding.sources) for finding in results.findings] == [("1 file", ("check:count",))]
    assert ["The broken check failed" in gap for gap in results.gaps] == [True]
