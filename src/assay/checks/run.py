"""The table of checks, and running them side by side."""

import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import NamedTuple

from assay.change.content import is_utf8
from assay.change.model import Change
from assay.change.secrets import mask
from assay.change.skip_rules import NOT_TEXT
from assay.change.tree import is_safe_path
from assay.checks.check import Check
from assay.checks.linters import find_program
from assay.findings.finding import Finding
from assay.prose import first_few
from assay.settings.schema import Settings

TIMEOUT = 150
ENTRY_POINTS = "assay.checks"

_MODULES = (
    *("secrets", "conflicts", "syntax", "notebooks", "dangling_imports", "dangling_names", "ruff", "empty_tests"),
    *("custom_rules", "ty", "oxlint", "shellcheck", "zizmor", "actionlint", "squawk"),
)
BUILT_IN: tuple[Check, ...] = tuple(import_module(f"assay.checks.{name}").CHECK for name in _MODULES)
"""Where two make the same kind of finding on one line, the earlier one speaks."""


class CheckResults(NamedTuple):
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    ran: tuple[str, ...] = ()
    """The checks, named as in a finding's `sources`."""


class Availability(NamedTuple):
    name: str
    available: bool
    install: str
    """How to get what it lacks."""


def available_checks() -> list[Availability]:
    return [Availability(check.name, _is_installed(check), check.install) for check in _all_checks()]


def has_outside_checks() -> bool:
    return bool(entry_points(group=ENTRY_POINTS))


def run_checks(change: Change, settings: Settings) -> CheckResults:
    """What the change introduced. A check that fails or hangs leaves a gap, and keeps what it had found."""
    checks = [check for check in _all_checks() if _is_installed(check)]
    notes = [] if change.source_read else ["Without the source, only the checks that read the diff were run."]
    if unwritable := [file.path for file in change.reviewable if not is_safe_path(file.path)]:
        notes.append(f"No linter read {first_few(unwritable, 3)}, as this system cannot hold a file of such a name.")
    workers = [_Worker(check, change, settings) for check in checks if change.source_read or not check.needs_source]
    for worker in workers:
        worker.start()
    deadline = time.monotonic() + TIMEOUT
    results = [result for worker in workers for result in worker.results_by(deadline)]
    findings = tuple(_without_echoes(result for result in results if isinstance(result, Finding)))
    gaps = tuple(mask(result)[:500] for result in results if isinstance(result, str))
    return CheckResults(findings, tuple(notes), gaps, tuple(f"check:{worker.name}" for worker in workers))


class _Worker(threading.Thread):
    """A daemon, since a pool would wait at exit for a check that hangs."""

    def __init__(self, check: Check, change: Change, settings: Settings) -> None:
        super().__init__(name=check.name, daemon=True)
        find = partial(_find_in_utf8, check) if check.needs_source and check in BUILT_IN else check.find
        self._find = partial(find, change, settings)
        self._results: list[Finding | str] = []

    def run(self) -> None:
        try:
            for result in self._find():
                self._results.append(result)
        except Exception as error:  # Whatever went wrong, the review says so and goes on.
            self._results.append(f"The {self.name} check failed: {type(error).__name__}: {error}")

    def results_by(self, deadline: float) -> list[Finding | str]:
        self.join(max(deadline - time.monotonic(), 0))
        late = [f"The {self.name} check did not finish within {TIMEOUT:g} s."] if self.is_alive() else []
        return [*self._results, *late]


def _find_in_utf8(check: Check, change: Change, settings: Settings) -> Iterator[Finding | str]:
    """A parser misreads other encodings: in Shift-JIS, half of a character can be a backslash or a bracket."""
    if not all(file.is_utf8 or file.skipped for file in change.files):
        files = (file if file.is_utf8 else replace(file, skipped=file.skipped or NOT_TEXT) for file in change.files)
        change = replace(change, files=tuple(files))
    for result in check.find(change, settings):
        if isinstance(result, str) or is_utf8(change.head.read(result.path or "") or b""):
            yield result


def _without_echoes(findings: Iterable[Finding]) -> Iterator[Finding]:
    built_in = {(f"check:{check.name}",) for check in BUILT_IN}
    first: dict[tuple[str, str], tuple[str, ...]] = {}
    for finding in findings:
        speaker = first.setdefault((finding.location, finding.category), finding.sources)
        if speaker == finding.sources or finding.sources not in built_in:
            yield finding


def _is_installed(check: Check) -> bool:
    return check.program is None or find_program(check.program) is not None


def _all_checks() -> list[Check]:
    return [*BUILT_IN, *map(_outside_check, entry_points(group=ENTRY_POINTS))]


def _outside_check(entry: EntryPoint) -> Check:
    def find(change: Change, settings: Settings) -> Iterator[Finding | str]:
        # Loaded here, so that a broken package is one more gap.
        for result in entry.load()(change, settings):
            yield result if isinstance(result, str) else _stamped(result, entry.name)

    return Check(entry.name, find)


def _stamped(finding: Finding, name: str) -> Finding:
    shown = {
        field: mask(text) for field in ("title", "body", "quote", "suggestion") if (text := getattr(finding, field))
    }
    return finding.but(**shown, evidence="checked", sources=(f"check:{name}",))
