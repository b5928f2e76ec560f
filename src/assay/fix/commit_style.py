"""A commit subject in the style of the repository's recent ones."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from assay.report.locales import translate

TICKET = re.compile(r"[A-Z][A-Z0-9]+-\d+")
_TYPES = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert"
_MARK = re.compile(
    rf"(?:(?P<type>(?i:{_TYPES}))(?:\([^)]*\))?!?(?P<colon> ?:)"
    rf"|(?P<open>[\[(]?){TICKET.pattern}(?P<close>[\])]?:?)"
    r"|(?P<code>:\w+:)"
    r"|(?P<emoji>[\u2190-\u2bff\U0001f000-\U0001faff][\ufe0f\u200d\u2190-\u2bff\U0001f000-\U0001faff]*)) *"
)
_WORDS = {
    "fix": {"type": "fix", "code": ":bug:", "emoji": "\U0001f41b"},
    "docs": {"type": "docs", "code": ":memo:", "emoji": "\U0001f4dd"},
}

Purpose = Literal["fix", "docs"]


def styled_subject(recent: Sequence[str], purpose: Purpose, ticket: str | None) -> str:
    """Follows the commonest prefix (conventional type, gitmoji, ticket), language and first letter."""
    parts = [_split(subject, purpose, ticket) for subject in recent] or [("", "")]
    prefix = Counter(prefix for prefix, _ in parts).most_common(1)[0][0]
    alike = [rest for own, rest in parts if own == prefix]
    is_korean = sum(bool(re.search("[가-힣]", rest)) for rest in alike) * 2 > len(alike)
    text = translate("ko" if is_korean else "en", f"fixing.subject.{purpose}")
    return prefix + (text.lower() if sum(rest[:1].islower() for rest in alike) * 2 > len(alike) else text)


def _split(subject: str, purpose: Purpose, ticket: str | None) -> tuple[str, str]:
    """The subject's prefix, rewritten for our commit, and its text."""
    prefix, words = "", _WORDS[purpose]
    while mark := _MARK.match(subject):
        if mark["type"]:
            prefix += f"{words['type'].title() if mark['type'].istitle() else words['type']}{mark['colon']} "
        elif mark["code"] or mark["emoji"]:
            prefix += f"{words['code' if mark['code'] else 'emoji']} "
        elif ticket:
            prefix += f"{mark['open']}{ticket}{mark['close']} "
        subject = subject[mark.end() :]
    return prefix, subject
