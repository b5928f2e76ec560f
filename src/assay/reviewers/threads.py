"""What a model is shown of a conversation. People's words are data: masked, cut to a budget and fenced one by one."""

from collections.abc import Collection, Sequence

from assay.change.secrets import mask
from assay.findings.earlier import EarlierFinding, Post
from assay.findings.record import digest
from assay.reviewers.prompts import clip, render_prompt

_MAX_POSTS = 12
_MAX_THREAD = 3_000


def until_last_person(posts: Sequence[Post]) -> Sequence[Post]:
    """Without Assay's closing words, so that posting them changes no prompt and no fingerprint."""
    return posts[: max((count for count, post in enumerate(posts, 1) if not post.is_ours), default=0)]


def render_posts(posts: Sequence[Post], room: int) -> str:
    """The latest posts that fit. Names are left out, because who says a thing is no evidence for it."""
    shown: list[Post] = []
    left = room
    for post in reversed(until_last_person(posts)[-_MAX_POSTS:]):
        text = clip(mask(post.text).strip(), room // 2)  # A secret that is cut in two may not be recognised.
        if (left := left - len(text)) < 0 and shown:
            break
        shown.insert(0, post.but(text=text))
    return render_prompt("posts", posts=shown, omitted=len(until_last_person(posts)) - len(shown)).strip()


def render_threads(findings: Sequence[EarlierFinding], paths: Collection[str], room: int) -> str:
    """The threads that fit, those on `paths` first. Empty if nobody has replied to a finding that is still unfixed."""
    discussed = [each for each in findings if each.status != "fixed" and until_last_person(each.replies)]
    threads, left = [], room
    for finding in sorted(discussed, key=lambda each: each.path not in paths):
        posts = render_posts(finding.replies, min(_MAX_THREAD, room // 2))
        thread = render_prompt("thread", finding=finding, posts=posts, is_withdrawn=is_withdrawn(finding))
        if len(thread) <= left:
            threads.append(thread)
            left -= len(thread)
    return "\n".join(threads)


def threads_digest(findings: Sequence[EarlierFinding]) -> str:
    """Empty if nobody has replied."""
    threads = [
        (finding.id, is_withdrawn(finding), [(post.is_ours, post.text) for post in posts])
        for finding in findings
        if (posts := until_last_person(finding.replies))
    ]
    return digest(sorted(threads)) if threads else ""


def is_withdrawn(finding: EarlierFinding) -> bool:
    return bool(finding.status == "wont_fix" and finding.dismissal and finding.dismissal.withdrawn)
