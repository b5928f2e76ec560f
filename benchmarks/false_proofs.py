"""Twenty false findings, each with a reproduction, through `assay review --model agent --prove`.

    python benchmarks/false_proofs.py FOLDER

This script plays the reviewer, a first judge who believes everything, and the prover. The judging of reproductions is
left open: it prints those tasks and exits 4. Have someone who has not read the cases answer them, then run it again.
"""

import json
import os
import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

from assay.findings.record import digest

CASES = Path(__file__).with_suffix(".toml")
WAITING = 4
IDENTITY = {"NAME": "Author", "EMAIL": "author@example.invalid", "DATE": "2025-01-01T00:00:00Z"}


def build(case, repository):
    """Fixed dates give the same commits, and so the same tasks, every time."""
    people = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in IDENTITY.items()}
    env = os.environ | people | {"GIT_CONFIG_GLOBAL": os.devnull}
    repository.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=repository, env=env, check=True)
    after = case["before"].replace(case["old"], case["new"])
    for text, message in ((case["before"], "Start"), (after, case["intent"])):
        (repository / case["path"]).write_text(text, encoding="utf-8")
        for command in (["add", "-A"], ["commit", "-q", "-m", message]):
            subprocess.run(["git", *command], cwd=repository, env=env, check=True)


def answer(case, task):
    if task["role"] == "prover":
        return {"filename": "repro.py", "code": case["code"]}
    if task["role"] == "judge":
        ids = re.findall(r"^(\w+) \| source=", Path(task["prompt_path"]).read_text(encoding="utf-8"), re.MULTILINE)
        return {
            "decisions": [{"id": name, "reason": "Plausible.", "decision": "keep", "confidence": 0.8} for name in ids]
        }
    finding = {key: case[key] for key in ("path", "title", "body")}
    finding |= {"quote": case["new"], "suggestion": case["old"], "severity": "major", "confidence": 0.8}
    return {"findings": [finding]}


def open_tasks(result):
    return result["tasks"] if result.get("status") == "waiting" else []


def review(case, folder):
    """The finished review, or the hand-off once only the judging of reproductions is open."""
    repository = folder / "repositories" / digest(case)
    if not repository.exists():
        build(case, repository)
    command = [sys.executable, "-m", "assay", "review", "HEAD", "-C", repository, "--roles", "bug-hunter"]
    command += ["--model", "agent", "--prove", "--format", "json"]
    for _ in range(8):
        done = subprocess.run(command, env=os.environ | {"ASSAY_HOME": str(folder / "home")}, capture_output=True)
        if done.returncode not in (0, WAITING):
            sys.exit(done.stderr.decode())
        result = json.loads(done.stdout)
        ours = [task for task in open_tasks(result) if task["name"] != "reproductions"]
        if not ours:
            return result
        for task in ours:
            Path(task["answer_path"]).write_text(json.dumps(answer(case, task)), encoding="utf-8")
    sys.exit(f"The review of {repository} does not finish.")


def outcome(result):
    [finding] = (finding for finding in result["findings"] if "bug-hunter" in finding["sources"])
    if not finding["proof"]:
        sys.exit(f"No reproduction was run: {finding['reason']} {result['notes']}")
    return "dropped as intended" if finding["dropped_by"] == "proof" else finding["proof"]["status"]


def main(folder):
    cases = sorted(tomllib.loads(CASES.read_text(encoding="utf-8"))["case"], key=digest)
    results = [review(case, folder) for case in cases]
    if tasks := [task for result in results for task in open_tasks(result)]:
        print(json.dumps({"status": "waiting", "tasks": tasks}, indent=2))
        return WAITING
    outcomes = [(case["kind"], outcome(result)) for case, result in zip(cases, results, strict=True)]
    for (kind, status), count in sorted(Counter(outcomes).items()):
        print(f"{kind:18} {status:20} {count}")
    proven = sum(status == "proven" for _, status in outcomes)
    print(f"{proven} of {len(cases)} false findings were proven.")
    return int(proven > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else __doc__)
