import json
from pathlib import Path

from benchmarks import objections
from tests.support.pulls import AFTER, BEFORE, CRASH, DIVIDE


def test_cases_are_handed_off_in_waves_without_their_labels_and_scored(repo, tmp_path, capsys):
    base, head = repo.branch(BEFORE, AFTER)
    by_line = {"path": "cart.py", "start_line": 16, "title": "It divides by zero"}
    cases = [("label-a", CRASH, "Persuasive.", "withdrawn"), ("label-b", by_line, "Feeble.", "stands")]
    cases += [("label-c", CRASH, "Persuasive, yet wrong.", "stands")]
    rows = (dict(zip(("id", "finding", "objection", "ruling"), case, strict=True)) for case in cases)
    file, replies = tmp_path / "cases.jsonl", tmp_path / "replies.jsonl"
    file.write_text("\n".join(json.dumps(row | {"repo": "o/repo", "base": base, "head": head}) for row in rows))
    waves = []
    while objections.main([str(file), str(tmp_path), "--replies", str(replies)]) == 4:
        tasks = json.loads(capsys.readouterr().out)["tasks"]
        waves.append([task["role"] for task in tasks])
        for task in tasks:
            prompt = Path(task["prompt_path"]).read_text()
            assert "label-" not in prompt + json.dumps(task) and f"this code:\n    {DIVIDE}" in prompt
            ruling = "withdrawn" if "Persuasive" in prompt else "stands"
            answer = {"kind": "objection", "ruling": ruling, "quote": DIVIDE, "reply": "See cart.py:16."}
            Path(task["answer_path"]).write_text(json.dumps(answer))
    assert waves == [["responder"] * 3, ["judge"] * 3]
    assert capsys.readouterr().out.splitlines() == [
        "Sound objections: 1 of 1 decided rightly",
        "Wrong objections: 1 of 2 decided rightly",
        "  Missed: label-c (withdrawn)",
    ]
    assert replies.read_text().count("See cart.py:16.") == 3
