import json
import subprocess

import pytest
from ruff import find_ruff_bin

from assay.checks.sarif import read_sarif
from assay.errors import UsageError


def result(uri, line, **more):
    location = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
    return {"ruleId": "R1", "message": {"text": "Wrong"}, "locations": [location], **more}


def test_a_real_tools_results_on_added_lines(make_change, repo, tmp_path):
    change = make_change({"a b/é.py": "print(old)\n"}, {"a b/é.py": "print(old)\nprint(new)\n"})
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--select=F821", "--output-format=sarif"]
    (tmp_path / "r.sarif").write_bytes(subprocess.run(command, cwd=repo.path, capture_output=True).stdout)
    [finding] = read_sarif(tmp_path / "r.sarif", change).findings
    assert (finding.location, finding.quote, finding.rule) == ("a b/é.py:2", "print(new)", "F821")
    assert (finding.severity, finding.sources) == ("major", ("check:ruff",))


def test_rules_suppressions_and_secrets(make_change, tmp_path):
    token = "ghp_" + "aB3dE6gH9" * 4
    rule = {"id": "R1", "defaultConfiguration": {"level": "note"}, "properties": {"tags": ["security"]}}
    results = [
        result("./a.txt", 1, ruleId=None, ruleIndex=0, message={"text": "Found {0}", "arguments": [token]}),
        result("a.txt", 2, suppressions=[{"kind": "inSource"}]),
        result("a.txt", 2, kind="pass"),
        result("file:///ci/other/a.txt", 2),
        {"message": {"text": "Nowhere"}},
    ]
    log = {"runs": [{"tool": {"driver": {"name": "My Tool", "rules": [rule]}}, "results": results}]}
    (tmp_path / "r.sarif").write_text(json.dumps(log), encoding="utf-8-sig")
    [finding] = read_sarif(tmp_path / "r.sarif", make_change({"other/a.txt": "x\n"}, {"a.txt": "1\n2\n"})).findings
    assert (finding.title, finding.severity, finding.category) == ("Found [masked secret]", "nit", "security")


@pytest.mark.parametrize("content", [None, "", "[]", '{"runs": [1]}', '{"runs": [{"results": []}]}'])
def test_a_bad_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "r.sarif").write_text(content)
    with pytest.raises(UsageError, match=r"r\.sarif"):
        read_sarif(tmp_path / "r.sarif", None)


@pytest.mark.parametrize(
    ("uri", "placed"),
    [
        ("src/tax.py", "billing/src/tax.py"),
        ("tax.py", "billing/src/tax.py"),
        ("../src/tax.py", "billing/src/tax.py"),
        ("src\\tax.py", "billing/src/tax.py"),
        ("checkout/billing/src/tax.py", "billing/src/tax.py"),
        ("file:///app/src/tax.py", "billing/src/tax.py"),
        ("/ci/shop/main.py", "main.py"),
        ("main.py", "main.py"),
        ("src/util.py", None),
        ("/usr/lib/python3/tax.py", None),
        ("nowhere.py", None),
    ],
)
def test_a_result_is_placed_where_its_path_can_mean_one_file_and_noted_otherwise(make_change, tmp_path, uri, placed):
    after = dict.fromkeys(["billing/src/tax.py", "billing/src/util.py", "billing/main.py", "main.py"], "x = 1\n")
    runs = [{"tool": {"driver": {"name": "Lint"}}, "results": [result(uri, 1)]}, {"tool": {"driver": {"name": "calm"}}}]
    (tmp_path / "r.sarif").write_text(json.dumps({"runs": runs}))
    findings, notes, tools = read_sarif(tmp_path / "r.sarif", make_change({"web/src/util.py": "y = 2\n"}, after))
    assert [finding.path for finding in findings] == ([placed] if placed else [])
    assert [f"lint at {uri}:1" in note for note in notes] == ([] if placed else [True])
    assert tools == ("check:lint", "check:calm")


def test_a_result_on_a_new_line_of_a_skipped_file_counts_unless_the_file_is_excluded(make_change, tmp_path):
    names = ["yarn.lock", "private.lock"]
    change = make_change(dict.fromkeys(names, "a@1\n"), dict.fromkeys(names, "a@1\nb@2\n"), exclude=names[1:])
    results = [result(name, line) for name in names for line in (1, 2)]
    (tmp_path / "r.sarif").write_text(
        json.dumps({"runs": [{"tool": {"driver": {"name": "scan"}}, "results": results}]})
    )
    assert [finding.location for finding in read_sarif(tmp_path / "r.sarif", change).findings] == ["yarn.lock:2"]
