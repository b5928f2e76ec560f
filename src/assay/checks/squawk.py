"""Squawk, for PostgreSQL migrations that lock a table or break the code that is running."""

import json
import re
from collections.abc import Iterator

from assay.change.globs import is_test, matcher
from assay.change.model import Change, FileChange
from assay.change.tree import Tree
from assay.checks.check import Problem
from assay.checks.introduced import changed_files, lint_check
from assay.checks.linters import FROM_EXTRA, copies, own_config, run_program
from assay.findings.severity import Severity

_is_migration = matcher(["*migrat*", "*Migrat*", "V*__*.sql", "*.up.sql"])
_is_other = matcher(["*down.sql", "*mysql*", "*sqlite*", "*mariadb*", "*mssql*", "*clickhouse*"])
_ROLLBACK = re.compile(r"^-- *(?:\+goose|\+migrate|migrate:) *down", re.IGNORECASE | re.MULTILINE)
_RULES: dict[str, Severity] = {
    "adding-required-field": "major",
    "ban-drop-database": "major",
    "ban-truncate-cascade": "major",
    "changing-column-type": "major",
    "renaming-column": "major",
    "renaming-table": "major",
    "adding-not-nullable-field": "minor",
    "ban-drop-column": "minor",
    "ban-drop-table": "minor",
    "constraint-missing-not-valid": "minor",
    "require-concurrent-index-creation": "minor",
}


def _select(change: Change) -> list[FileChange]:
    files = changed_files(change, ".sql")
    return [file for file in files if _is_migration(file.path) and not _is_other(file.path) and not is_test(file.path)]


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    names = {f"{number}.sql": path for number, path in enumerate(paths)}  # It reads its arguments as globs.
    with copies({name: _ROLLBACK.split(tree.text(path) or "")[0] for name, path in names.items()}) as folder:
        # Only in a transaction does it know that nobody waits for a table which the same file creates.
        options = ("--config", own_config(folder, "squawk.toml"), "--assume-in-transaction", "--reporter=json")
        report = json.loads(run_program("squawk", *options, *names, folder=folder))
    other_dialects = {row["file"] for row in report if row["rule_name"] == "syntax-error"}
    for row in report:
        rule = row["rule_name"]
        if rule in _RULES and row["file"] not in other_dialects:
            title, body = row["message"].rstrip("."), f"Squawk reports {rule} for PostgreSQL. {row['help'] or ''}"
            yield Problem(names[row["file"]], row["line"] + 1, rule, title, body, _RULES[rule], confidence=0.75)


CHECK = lint_check("squawk", _select, _lint, FROM_EXTRA)
