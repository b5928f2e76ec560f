"""Another tool's results, read from SARIF 2.1.0."""

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from assay.change.model import Change
from assay.checks.check import Problem, as_finding
from assay.errors import UsageError
from assay.findings.finding import Finding
from assay.findings.severity import Severity

MAX_BYTES = 50_000_000
_LEVELS: dict[str, Severity] = {"error": "major", "warning": "minor", "note": "nit"}
_Json = dict[str, Any]


def read_sarif(path: Path, change: Change) -> list[Finding]:
    """The results that lie on lines which the change added. The tool must have run on the head."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise UsageError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB. Run the tool on fewer files.")
        results = list(read_results(json.loads(content)))
    except OSError as error:
        raise UsageError(f"Cannot read the SARIF file {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{path} is not SARIF 2.1.0 ({type(error).__name__}: {error}).") from None
    known = {*change.head.all_paths(), *change.by_path}
    findings = []
    for tool, problem in dict.fromkeys(results):
        changed = change.by_path.get(_repository_path(problem.path, known))
        last = max(problem.end_line or 0, problem.line)
        if changed and not changed.skipped and any(problem.line <= line <= last for line in changed.added):
            findings.append(as_finding(problem._replace(path=changed.path), tool, change))
    return findings


def _repository_path(reported: str, known: set[str]) -> str:
    """An absolute path comes from a checkout somewhere else: its longest known ending is the file."""
    path = posixpath.normpath(reported.replace("\\", "/"))
    if not re.match(r"file:|/|[A-Za-z]:/", path):
        return path
    parts = path.split("/")
    return next((ending for start in range(len(parts)) if (ending := "/".join(parts[start:])) in known), "")


def read_results(log: _Json) -> Iterator[tuple[str, Problem]]:
    """Each located, unsuppressed result, with the name of its tool."""
    for run in log["runs"]:
        driver = run["tool"]["driver"]
        tool = re.sub(r"[^\w.]+", "-", driver["name"].lower())
        components = [driver, *run["tool"].get("extensions", [])]
        rules = {rule["id"]: rule for component in components for rule in component.get("rules") or []}
        for result in filter(_is_open, run.get("results") or []):
            rule_id = result.get("ruleId") or result.get("rule", {}).get("id")
            if not rule_id and result.get("ruleIndex", -1) >= 0:
                rule_id = driver["rules"][result["ruleIndex"]]["id"]
            if problem := _problem(result, rules.get(rule_id, {"id": rule_id or tool}), run):
                yield tool, problem


def _is_open(result: _Json) -> bool:
    suppressed = any(entry.get("status", "accepted") == "accepted" for entry in result.get("suppressions") or [])
    is_old = result.get("baselineState") in ("unchanged", "absent")
    return not suppressed and not is_old and result.get("kind", "fail") in ("fail", "review", "open")


def _problem(result: _Json, rule: _Json, run: _Json) -> Problem | None:
    location = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    artifact, region = location.get("artifactLocation", {}), location.get("region", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    if "uri" not in artifact or "startLine" not in region:
        return None
    folder = run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {}).get("uri", "")
    message = _message(result["message"], rule)
    level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
    properties = rule.get("properties") or {}
    is_security = "security-severity" in properties or "security" in properties.get("tags", [])
    return Problem(
        path=unquote(posixpath.join(folder, artifact["uri"])),
        line=max(int(region["startLine"]), 1),
        end_line=int(region.get("endLine") or 0),
        rule=str(rule["id"]),
        title=message.partition("\n")[0],
        body=f"{run['tool']['driver']['name']} reports {rule['id']}: {message}",
        severity=_LEVELS.get(level, "nit"),
        category="security" if is_security else "correctness",
        confidence=0.8,
    )


def _message(message: _Json, rule: _Json) -> str:
    text: str = message.get("text") or rule.get("messageStrings", {}).get(message.get("id"), {}).get("text", "")
    for number, argument in enumerate(message.get("arguments", [])):
        text = text.replace(f"{{{number}}}", argument)
    return text.strip() or str(rule["id"])
