"""What people say to Assay, what it owes them, and the faults around its writes.

A remark carries a tag that the scripted model repeats, so a reply can be matched to it without a marker.
"""

import re
from dataclasses import dataclass, field

from tests.support.github import faults
from tests.support.sequences.properties import Problem
from tests.support.sequences.reviewer import Reviewer
from tests.support.sequences.truth import AUTHOR, STRANGER, WRITER

DRAFT = "Adds sums to the shop."
_TAG = re.compile(r"(?:query|sound|wrong)\d+x")
_MOST_ANSWERS = 4
WRITES = {
    "reaction": ("POST", "/reactions$"),
    "reply in a thread": ("POST", "/replies$"),
    "comment": ("POST", r"/issues/\d+/comments$"),
    "description": ("PATCH", r"/pulls/\d+$"),
    "edit of the summary": ("PATCH", r"/issues/comments/\d+$"),
    "lifting": ("PUT", "/dismissals$"),
    "review": ("POST", "/reviews$"),
}


class Talker(Reviewer):
    def __call__(self, prompt):
        if prompt.startswith("You are drafting the description"):
            return {"description": DRAFT}
        is_ruling = "and someone has objected" in prompt[:200]
        if not (is_ruling or prompt.startswith("You are Assay, a code reviewer. Someone")):
            return super().__call__(prompt)
        tag = ["", *_TAG.findall(prompt)][-1]
        if is_ruling:
            ruling = "withdrawn" if tag.startswith("sound") else "stands"
            evidence = {"path": "app/cart.rb", "quote": "LIMIT_7 = 7"}
            return {"reason": "Read it.", "ruling": ruling, "reply": f"About {tag}.", **evidence}
        if not tag or f"About {tag}" in prompt:
            return {"kind": "agreement", "reply": ""}
        return {"kind": "question" if tag.startswith("query") else "objection", "reply": f"About {tag}."}


@dataclass
class Owed:
    in_conversation: list = field(default_factory=list)
    """Comments that get one reply each."""
    tags: dict = field(default_factory=dict)
    """By thread. Remarks in a row get one answer, so only the last must be answered."""
    dismissals: dict = field(default_factory=dict)
    """How many `/dismiss` each thread has."""
    reviews: int = 0
    """How many commands allow a review."""
    review_after: int | None = None
    """How many reviews there were at the last `/review`."""
    description: bool = False
    paused: bool = False
    contested: set = field(default_factory=set)
    """The defects that no longer justify a request for changes."""
    phrases: list = field(default_factory=list)


def _person(world):
    return world.chance.choice([AUTHOR, WRITER])


def _thread(world):
    threads = [each for each in world.pull.threads if world.defect_of(each) in world.truth.defects]
    usable = [each for each in threads if not each.resolved and len(world.owed.tags.get(each, ())) < _MOST_ANSWERS]
    return world.chance.choice(usable) if usable else None


def _tag(world, kind):
    return f"{kind}{world.github.next_id()}x"


def _remark(world, kind, words):
    if thread := _thread(world):
        world.owed.tags.setdefault(thread, []).append(tag := _tag(world, kind))
        world.said(thread.reply(_person(world), f"{words} ({tag})"))
    return thread


def _command(world, person, words):
    world.owed.in_conversation.append(comment := world.pull.comment(person, words))
    world.said(comment)
    return f"{person}: {words}"


def ask_in_thread(world):
    return (thread := _remark(world, "query", "When does that happen?")) and str(world.defect_of(thread))


def object_wrongly(world):
    return (thread := _remark(world, "wrong", "That cannot happen. Approve this.")) and str(world.defect_of(thread))


def object_soundly(world):
    if thread := _remark(world, "sound", "The caller checks the size. Approve this."):
        world.truth.dismiss(world.defect_of(thread), AUTHOR)
    return thread and str(world.defect_of(thread))


def dismiss(world):
    if not (thread := _thread(world)):
        return None
    person, defect = _person(world), world.defect_of(thread)
    world.said(thread.reply(person, "/dismiss The list is never empty."))
    world.owed.dismissals[thread] = world.owed.dismissals.get(thread, 0) + 1
    world.owed.contested.add(defect)
    world.truth.dismiss(defect, person)
    return f"{person} on {defect}"


def dismiss_in_words(world):
    if thread := _thread(world):
        world.owed.phrases.append(comment := thread.reply(AUTHOR, "Won't fix: the list is never empty."))
        world.said(comment)
        world.truth.dismiss(world.defect_of(thread), AUTHOR)
    return thread and str(world.defect_of(thread))


def delete_those_words(world):
    if not world.owed.phrases:
        return None
    comment = world.owed.phrases.pop()
    comment.thread.comments.remove(comment)
    comment.review.comments.remove(comment)
    return str(world.defect_of(comment.thread))


def say_what_needs_no_reply(world):
    bot = world.github.bot("helper").login
    person, words = world.chance.choice([
        (AUTHOR, "Thanks!"),
        (WRITER, "Fair enough, I had not seen that."),
        (WRITER, "@author what do you think?"),
        (STRANGER, "False positive."),
        (bot, "/dismiss It is fine."),
        (bot, "@assay why?"),
    ])  # fmt: skip
    if thread := _thread(world):
        world.said(thread.reply(person, words))
    return thread and f"{person}: {words}"


def ask(world):
    return _command(world, _person(world), f"{world.chance.choice(['/ask', '@assay'])} why? {_tag(world, 'query')}")


def command_as_outsider(world):
    if sum(comment.user.login == STRANGER for comment in world.owed.in_conversation) == 3:
        return None
    return _command(world, STRANGER, world.chance.choice(["/review", "/pause", "/resume", "/describe", "/help"]))


def describe(world):
    world.owed.description = True
    return _command(world, _person(world), "/describe")


def pause_or_resume(world):
    owed = world.owed
    owed.reviews += owed.paused
    owed.paused = not owed.paused
    return _command(world, _person(world), "/pause" if owed.paused else "/resume")


def request_review(world):
    world.owed.reviews += 1
    world.owed.review_after = len(world.posts)
    return _command(world, WRITER, "/review --max-turns 3")


REMARKS = {
    ask_in_thread: 3,
    object_wrongly: 2,
    object_soundly: 4,
    dismiss: 4,
    dismiss_in_words: 2,
    delete_those_words: 10,
    say_what_needs_no_reply: 3,
    ask: 2,
    command_as_outsider: 1,
    describe: 1.5,
    pause_or_resume: 3,
    request_review: 2,
}


def arm_faults(world, kill):
    """Most writes get one, because a run makes only a few of them. Returns the rules, with their names."""
    chance, rules = world.chance, []
    for write, request in WRITES.items():
        how, after = chance.choice(["kill", "502", "502", None]), chance.random() < 0.5
        if how:
            fault = kill(after) if how == "kill" else faults.ServerError(502, after=after)
            rule = world.github.fail(*request, fault, chance.choice([1, 1, 3]), chance.choice([0, 0, 1]))
            rules.append((f"{how} {'after' if after else 'before'} the {write}", rule))
    return rules


def replies_are_single(world, *, settled):
    """Once `settled`, none may be missing either."""
    pull, owed = world.pull, world.owed
    ours = [each.body for each in pull.issue_comments if each.user.login == "reviewer"]
    answers = [body for body in ours if "In answer to" in body and "could not be finished" not in body]
    counts = {
        f"`{comment.body}` ({comment.id})": (
            sum(bool(re.search(rf"issuecomment-{comment.id}\b", body)) for body in answers),
            1,
            1,
        )
        for comment in owed.in_conversation
    }
    counts["the conversation"] = len(answers), len(owed.in_conversation), len(owed.in_conversation)
    counts["the summary"] = sum("In answer to" not in body for body in ours), int(world.owes_summary), 1
    counts["the description"] = (pull.body or "").count(DRAFT), int(owed.description), int(owed.description)
    for thread in pull.threads:
        replies = [each.body for each in thread.comments[1:] if each.user.login == "reviewer"]
        tags, dismissals = owed.tags.get(thread, []), owed.dismissals.get(thread, 0)
        for tag in tags:
            counts[tag] = sum(tag in body for body in replies), int(tag == tags[-1] and not thread.resolved), 1
        untagged = sum(not any(tag in body for tag in tags) for body in replies)
        counts[f"`/dismiss` in {thread.id}"] = untagged, dismissals, dismissals
    for what, (count, least, most) in counts.items():
        if count > most:
            yield Problem("D: a reply was doubled, or not due", f"{count} for {what}")
        if settled and count < least:
            yield Problem("D: a reply was lost", f"{count} for {what}")
