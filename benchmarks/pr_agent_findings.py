"""PR-Agent's findings on a manifest, from whichever model or agent answers its prompts.

    python -m benchmarks.pr_agent_findings MANIFEST CLONES FOLDER --pr-agent PROGRAM

The first run captures each prompt as FOLDER/KEY.prompt.md. Write each reply to FOLDER/KEY.answer.yaml and run it again:
it writes FOLDER/PR-Agent.jsonl, for `assay eval MANIFEST --findings`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from assay.evaluation.manifest import Case, find_clone, read_rows
from assay.findings.record import digest
from benchmarks.peers import PrAgent, write_diff
from tests.support.model_server import ModelServer


def capture(peer, case, clones):
    with tempfile.TemporaryDirectory() as folder, ModelServer(lambda prompt: peer.EMPTY_ANSWER) as server:
        diff = write_diff(find_clone(clones, case.repo), case.base, case.head, Path(folder) / "change.diff")
        env = peer.environment(folder, server)
        subprocess.run(peer.command(diff), env=env, cwd=folder, capture_output=True, check=True)
        (request,) = server.requests
        return request.prompt


def findings(answer):
    review = yaml.safe_load(answer.strip().removeprefix("```yaml").removesuffix("```"))["review"]
    found = [
        {
            "path": issue["relevant_file"].strip(),
            "start_line": int(issue["start_line"]),
            "title": issue["issue_header"].strip(),
            "body": issue["issue_content"].strip(),
        }
        for issue in review.get("key_issues_to_review") or []
    ]
    concern = str(review.get("security_concerns") or "No").strip()
    return found + ([] if concern.lower().rstrip(".") == "no" else [{"title": "Security concern", "body": concern}])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("manifest", "clones", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--pr-agent", type=PrAgent, required=True)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rows, waiting = [], 0
    for case in read_rows(arguments.manifest, Case):
        prompt, answer = (arguments.folder / f"{digest(case.id)}.{kind}" for kind in ("prompt.md", "answer.yaml"))
        if not prompt.exists():
            prompt.write_text(capture(arguments.pr_agent, case, arguments.clones))
        if answer.exists():
            found = findings(answer.read_text())
            rows.append({"id": case.id, "findings": found, "calls": 1, "input_characters": len(prompt.read_text())})
        else:
            waiting += 1
    (arguments.folder / "PR-Agent.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    print(f"{len(rows)} answered, {waiting} waiting in {arguments.folder}")
    return 4 if waiting else 0


if __name__ == "__main__":
    sys.exit(main())
