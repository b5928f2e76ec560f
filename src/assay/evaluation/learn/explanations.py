"""Which dismissals teach something, and in whose words."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from assay.change.secrets import mask
from assay.findings.earlier import EarlierFinding
from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.pulls.dismissals import without_dismissing_phrase
from assay.report.plain import clip, one_line

MayWrite = Callable[[str], bool | None]
"""Whether a login may write to the repository. None where the forge does not say."""

_LONGEST_WORDS = 600
_FEWEST_WORDS = 3
_QUOTED = re.compile(r"^ *>.*", re.MULTILINE)
_COMMAND = re.compile(r"\A\s*(?:@\S+\s+)?/dismiss\b", re.IGNORECASE)
_ONE_OFF = re.compile(
    r"\bfollow[- ]?up\b|\b(?:next|later|separate|another|future|this) (?:pr|mr|pull request|ticket|sprint|release)\b"
    r"|\b(?:for now|this time|this once|temporarily|out of scope|good catch)\b|\btracked (?:in|as|by)\b"
    r"|(?:\bwill|['’]ll|\bgoing to) (?:be )?(?:fix|address|clean|refactor|revisit)"
    r"|\b(?:fix|do|handle|address)\w* (?:\w+ )?later\b|\b(?:fixed|addressed|done) in (?:#\d|[0-9a-f]{7}|the last)"
    r"|^(?:fixed|done|addressed)(?:[.,!]|$)"
    r"|후속|나중에|추후|임시|일단|(?:다음|별도|이번) ?(?:의 )?PR|수정(?:했|하겠|할게)|반영(?:했|하겠|할게)",
    re.IGNORECASE,
)


class Seen(NamedTuple):
    """A finding of one pull request, as it was last seen."""

    finding: Finding
    where: str
    """The pull request, as `owner/repo#N`."""


class Explained(NamedTuple):
    finding: Finding
    link: str
    """Its thread, or else its review or pull request."""
    by: str = ""
    words: str = ""
    """Empty if it was dismissed with no reason."""


def seen_in(reviews: Iterable[Review]) -> Iterator[Seen]:
    for review in reviews:
        removed = (finding for finding in review.findings if finding.dropped_by == "person")
        yield from (Seen(finding, review.target.label) for finding in (*removed, *review.earlier))


def dismissed(seen: Iterable[Seen]) -> list[Seen]:
    """Each dismissed finding once. `seen` comes newest first.

    Security findings are left out: one false alarm is no reason to miss the next real one.
    """
    latest: dict[tuple[str, str], Seen] = {}
    for each in seen:
        if each.finding.title:  # The pull request does not hold the words of one that was removed before posting.
            latest.setdefault((each.where.lower(), each.finding.id), each)
    issues = (each for each in latest.values() if each.finding.kind == "issue" and each.finding.category != "security")
    return [each for each in issues if not isinstance(f := each.finding, EarlierFinding) or f.is_dismissed_by_person]


def explain(seen: Seen, may_write: MayWrite) -> Explained | None:
    """None if whoever dismissed it does not speak for the team, or spoke only of this one time."""
    finding = seen.finding
    if not isinstance(finding, EarlierFinding):
        return Explained(finding, seen.where)
    link, dismissal = finding.url or seen.where, finding.dismissal
    if not (dismissal and dismissal.by):
        return Explained(finding, link) if finding.confirmed else None
    # Anyone can be the author of a pull request.
    has_standing = dismissal.role != "unknown" and (dismissal.role != "author" or may_write(dismissal.by) is not False)
    if not (has_standing and finding.confirmed):
        return None
    people = [post for post in reversed(finding.replies) if not post.is_ours]
    own = [post.text for post in people if post.author.lower() == dismissal.by.lower()]
    said = [
        *((dismissal.by, text) for text in (dismissal.reason, *own)),
        *((post.author, post.text) for post in people if post.text not in own and may_write(post.author)),
    ]
    for by, text in said:
        words = one_line(mask(_COMMAND.sub("", _QUOTED.sub("", text))))
        if is_one_off(words):
            return None
        if _gives_a_reason(words):
            return Explained(finding, link, by, clip(words, _LONGEST_WORDS))
    return Explained(finding, link, dismissal.by)


def is_one_off(words: str) -> bool:
    """Whether they put the fix off or report it done. Either way the finding was right."""
    return bool(_ONE_OFF.search(words))


def _gives_a_reason(words: str) -> bool:
    rest = without_dismissing_phrase(words)
    is_question = re.fullmatch(r"[^.!]*\?", rest.strip())
    # Chinese and Japanese put no spaces between words.
    return not is_question and len(re.findall(r"[\u3040-\u9fff]{1,3}|\w+", rest)) >= _FEWEST_WORDS
