"""Building a manifest from a repository's own history: fixes that name or blame an earlier commit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from assay.change.git import Git, decode
from assay.change.globs import is_test
from assay.change.model import FileChange
from assay.change.reader import ChangeTooLarge, read_change
from assay.change.revisions import open_commits
from assay.change.secrets import mask
from assay.change.tree import MissingObject
from assay.evaluation.manifest import Case, Defect
from assay.pipeline.job import Progress

MAX_FIX_LINES = 40
"""A longer fix blames too much to say what was wrong."""
MAX_CHANGE_LINES = 800

_LANGUAGES = {
    **{"py": "Python", "go": "Go", "java": "Java", "rs": "Rust", "rb": "Ruby", "kt": "Kotlin", "cs": "C#"},
    **{"js": "JavaScript", "jsx": "JavaScript", "mjs": "JavaScript", "ts": "TypeScript", "tsx": "TypeScript"},
    **{"c": "C", "h": "C", "cc": "C++", "cpp": "C++", "swift": "Swift", "scala": "Scala", "sh": "Shell", "php": "PHP"},
}
_FIX = re.compile(r"\b(fix(e[sd])?|bug(fix)?|hotfix|regression|crash)\b", re.IGNORECASE)
_COSMETIC = re.compile(r"\b(typos?|lint\w*|format\w*|docs?|docstrings?|comments?|spelling|style|ci|tests?)\b", re.I)
_NAMED_COMMIT = re.compile(
    r"(?:fixes:?|(?:introduced|caused|broken|regressed|regression)(?: \w+){1,2}|reverts)"
    r"\s+(?:commit\s+)?([0-9a-f]{7,40})\b",
    re.IGNORECASE,
)
_BLAME_ENTRY = re.compile(r"^([0-9a-f]{40,64}) (\d+) \d+ (\d+)\n(?:[^\t].*\n)*?filename (.+)$", re.MULTILINE)


class _Commit(NamedTuple):
    sha: str
    message: str


def mine_cases(git: Git, repository: str, commits: int, limit: int, clean: int, progress: Progress) -> list[Case]:
    """In the latest `commits`, find up to `limit` changes that were later fixed, and `clean` that no fix blames."""
    log = _read_log(git, commits)
    defects: dict[str, list[Defect]] = defaultdict(list)
    for number, fix in enumerate(log, 1):
        if number % 50 == 1:
            progress(f"Reading commit {number} of {len(log)}")
        for culprit, defect in _defects_fixed_by(git, fix):
            defects[culprit].append(defect)
    faulty = filter(None, (_case(git, repository, sha, found) for sha, found in defects.items()))
    # The newest commits have not had the time to be blamed.
    unblamed = (entry.sha for entry in log[len(log) // 4 :] if entry.sha not in defects and not _is_fix(entry))
    clean_cases = filter(None, (_case(git, repository, sha, []) for sha in unblamed))
    return [*islice(faulty, limit), *islice(clean_cases, clean)]


def _read_log(git: Git, count: int) -> list[_Commit]:
    output = git.run("log", "-z", "--no-merges", "--no-show-signature", f"--max-count={count}", "--format=%H %B")
    return [_Commit(*record.partition(" ")[::2]) for record in map(decode, output.split(b"\0")) if record]


def _is_fix(entry: _Commit) -> bool:
    subject = entry.message.partition("\n")[0]
    return bool(_NAMED_COMMIT.search(entry.message) or (_FIX.search(subject) and not _COSMETIC.search(subject)))


def _source_files(git: Git, sha: str) -> list[FileChange]:
    """List the commit's source files without its tests. A commit that cannot be read has none."""
    parent = git.commit(f"{sha}^")
    if not parent:
        return []
    try:
        with open_commits(git, parent, sha, "") as revisions:
            files = read_change(revisions).reviewable
    except (ChangeTooLarge, MissingObject):
        return []
    return [file for file in files if _language(file.path) and not is_test(file.path)]


def _language(path: str) -> str:
    return _LANGUAGES.get(path.rpartition(".")[2], "")


def _defects_fixed_by(git: Git, fix: _Commit) -> Iterator[tuple[str, Defect]]:
    """Blame the commit that the fix names or, failing that, the one that wrote most of the lines it replaced."""
    files = _source_files(git, fix.sha) if _is_fix(fix) else []
    named = next(filter(None, map(git.commit, _NAMED_COMMIT.findall(fix.message))), None)
    if not files or (not named and sum(file.changed_lines for file in files) > MAX_FIX_LINES):
        return
    written = [origin for file in files for origin in _blame_lines(git, fix.sha, file, around=bool(named))]
    shares = Counter(sha for sha, _, lines in written for _ in lines)
    culprit = named or next((sha for sha, count in shares.items() if 2 * count > shares.total()), None)
    if places := [(path, lines) for sha, path, lines in written if sha == culprit]:
        path, lines = max(places, key=lambda place: len(place[1]))
        summary = "It was later fixed by a commit that says: " + mask(" ".join(fix.message.split()))[:600]
        how = "named by a fix" if named else "blamed by a fix"
        place = {"path": path, "start_line": lines[0], "end_line": lines[-1]}
        yield culprit or "", Defect(**place, summary=summary, source=fix.sha, labelled_by=how)


def _blame_lines(git: Git, fix: str, file: FileChange, *, around: bool) -> Iterator[tuple[str, str, range]]:
    """Yield the commit, path and lines that each removed line came from. With `around`, additions use their context."""
    numbers = [number for number, text in file.removed.items() if text.strip()]
    if around and not numbers:
        numbers = [number for span in file.spans for number in span.lines("LEFT")]
    if numbers:
        ranges = (f"-L{number},{number}" for number in numbers[:500])
        command = ("-c", "core.quotePath=false", "blame", "-w", "--line-porcelain", "--ignore-revs-file=", *ranges)
        output = decode(git.run(*command, f"{fix}^", "--", file.old_path, ok=(0, 128)))
        for sha, start, count, path in _BLAME_ENTRY.findall(output):
            yield sha, path, range(int(start), int(start) + int(count))


def _case(git: Git, repository: str, sha: str, defects: list[Defect]) -> Case | None:
    files = _source_files(git, sha)
    if not 0 < sum(file.changed_lines for file in files) <= MAX_CHANGE_LINES:
        return None
    return Case(
        id=f"{repository.replace('/', '-')}-{sha[:8]}",
        repo=repository,
        base=git.commit(f"{sha}^") or "",
        head=sha,
        language=_language(max(files, key=lambda file: file.changed_lines).path),
        defects=tuple(defects),
    )
