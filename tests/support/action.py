"""Running the steps of action.yml as a runner would."""

import json
import os
import re
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run_step(name, temp, pull=None, *, fork=False, inputs=(), env=()):
    """`temp` stands for the runner's temporary folder. Returns the process, the job summary and the outputs."""
    (step,) = [step for step in ACTION["runs"]["steps"] if step["name"] == name]
    values = {key: spec["default"] for key, spec in ACTION["inputs"].items()} | dict(inputs)
    given = {
        key: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", text)[1]] for key, text in step.get("env", {}).items()
    }
    files = {variable: temp / variable for variable in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_EVENT_PATH")}
    for path in files.values():
        path.write_text("")
    if pull:
        sides = {"base": "acme/shop", "head": "author/shop" if fork else "acme/shop"}
        event = {"number": pull.number, **{side: {"repo": {"full_name": name}} for side, name in sides.items()}}
        files["GITHUB_EVENT_PATH"].write_text(json.dumps({"pull_request": event}))
    runner = {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": ROOT, "GITHUB_EVENT_NAME": "pull_request", **files}
    environment = {**os.environ, **{key: str(value) for key, value in runner.items()}, **dict(env), **given}
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]], env=environment, capture_output=True, text=True
    )
    outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
    return done, files["GITHUB_STEP_SUMMARY"].read_text(), outputs
