"""Finding an earlier finding's secret again. Masked, all secrets look alike, so their real lines are compared."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import takewhile

from assay.change.diff import split_lines
from assay.change.git import decode
from assay.change.secrets import MASK, mask
from assay.findings.earlier import EarlierFinding
from assay.forge.protocol import PullReader


def follow_secrets(findings: Iterable[EarlierFinding], head: str, forge: PullReader) -> list[EarlierFinding]:
    """Give each secret its lines at `head`, or none if it is gone. No marker has to hold anything derived from it."""
    read = cache(lambda path, commit: decode(forge.read_file(path, commit) or b""))
    return [_follow(finding, head, read) for finding in findings]


def _follow(finding: EarlierFinding, head: str, read: Callable[[str, str], str]) -> EarlierFinding:
    if not (finding.hides_secret and finding.path and finding.start_line) or finding.seen_at == head:
        return finding
    text, start = read(finding.path, finding.seen_at) if finding.seen_at else "", finding.start_line
    end = finding.end_line or start
    rest_of_key = takewhile(lambda line: MASK in line, split_lines(mask(text))[end:])
    wanted = [line.strip() for line in split_lines(text)[start - 1 : end + len(list(rest_of_key))]]
    lines = [line.strip() for line in split_lines(read(finding.path, head))]
    places = [at + 1 for at in range(len(lines)) if wanted and lines[at : at + len(wanted)] == wanted]
    line = min(places, key=lambda place: abs(place - start), default=None)
    return finding.but(start_line=line, end_line=line and line + end - start)
