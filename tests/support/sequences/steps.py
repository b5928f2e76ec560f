"""What happens between two reviews. A step returns what it did, or None where it does not apply."""

import json
import shutil
import string
import urllib.request
from dataclasses import replace

from tests.support.github import faults
from tests.support.model_server import Fail
from tests.support.sequences.truth import (
    AUTHOR,
    BASE,
    STRANGER,
    UTF_16,
    VENDORED,
    WRITER,
    Defect,
    Line,
    files_of,
)

_PATHS = ("app/cart.rb", "app/models/order.rb", "lib/paging.rb")
_DISMISSALS = ("Won't fix: the list is never empty.", "False positive.", "Not a bug, see the caller.", "Intended.")
_LOOK_ALIKES = (
    "Intended to guard this and forgot. Good catch, will fix",
    "Not a bug? I think it is.",
    "By design this should never happen, so I will add the guard.",
    "Dismissed this too quickly at first. Fixing it.",
    "Thanks, will fix.",
)
_CREATE, _READ = ("POST", "/reviews$"), ("GET", "^/(repos|user)")
_FORGE_FAULTS = {
    "502 before the write": (_CREATE, faults.ServerError(502)),
    "502 after the write": (_CREATE, faults.ServerError(502, after=True)),
    "connection dropped before the write": (_CREATE, faults.Drop()),
    "connection dropped after the write": (_CREATE, faults.Drop(after=True)),
    "502 on a read": (_READ, faults.ServerError(502)),
    "connection dropped on a read": (_READ, faults.Drop()),
    "502 from GraphQL": (("POST", "/graphql"), faults.ServerError(502)),
}
_MODEL_FAULTS = {"model error": Fail(500), "model refusal": "I cannot help with that."}


def _word(world, length=10, letters=string.ascii_lowercase):
    return "".join(world.chance.choices(letters, k=length))


def sound_line(world, path):
    return Line(path, f"{_word(world)} = Safe.{_word(world)}")


def _faulty_line(path, defect):
    if defect.token:
        return Line(path, f'CLIENT = Client.new("{defect.token}") # {defect.name}', defect)
    return Line(path, f"{defect.name} = total / {defect.name[::-1]}.size", defect)


def new_name(world):
    return f"zq{_word(world)}"


def _token(world):
    return "ghp_" + _word(world, 36, string.ascii_letters + string.digits)


def _push(world, lines):
    """A line of None is removed. Some pushes amend the last commit."""
    code = {name: line for name, line in (world.truth.code | lines).items() if line}
    files = {path: BASE.get(path) for path in files_of(world.truth.code)} | files_of(code)
    push = world.pull.force_push if world.chance.random() < 0.15 else world.pull.push
    world.moved(push(files), code)


def _pick(world, items):
    return world.chance.choice(items) if items else None


def plant(world):
    name, chance = new_name(world), world.chance
    seen_by = chance.choice(["anyone", world.hidden_from_most])
    severity = "major" if seen_by == "sarif" else chance.choice(["minor", "major", "critical", "critical", "blocker"])
    defect = Defect(name, severity, seen_by)
    _push(world, {name: _faulty_line(chance.choice(_PATHS), defect)})
    return str(defect)


def plant_token(world):
    defect = Defect(new_name(world), "critical", "secrets", _token(world))
    _push(world, {defect.name: _faulty_line(f"config/{defect.name}.rb", defect)})
    return defect.name


def swap_token(world):
    dismissed = [line for line in world.truth.code.values() if line.defect in world.truth.dismissed]
    if line := _pick(world, [line for line in dismissed if line.defect.token]):
        _push(world, {line.defect.name: _faulty_line(line.path, replace(line.defect, token=_token(world)))})
        return line.defect.name
    return None


def plant_seventy(world):
    if any(defect.wordy for defect in world.truth.defects):
        return None
    # Each has a file of its own, so that fixing one does not show another to a reviewer again.
    defects = [Defect(new_name(world), "critical", wordy=True) for _ in range(70)]
    _push(world, {each.name: _faulty_line(f"lib/reports/{each.name}.rb", each) for each in defects})
    return "critical defects"


def _fix(world, names):
    if not names:
        return None
    _push(world, {name: sound_line(world, world.truth.code[name].path) for name in names})
    return ", ".join(names) if len(names) < 5 else f"{len(names)} defects"


def fix_one(world):
    names = [name for name, line in world.truth.code.items() if line.defect]
    return _fix(world, names and [world.chance.choice(names)])


def fix_what_was_posted(world):
    posted = {name for review in world.posts for name in world.names_in(review)}
    return _fix(world, [name for name, line in world.truth.code.items() if line.defect and name in posted])


def bring_back(world):
    truth = world.truth
    sound = {name for name, line in truth.code.items() if not line.defect}
    lines = [line for code in truth.code_at.values() for name, line in code.items() if line.defect and name in sound]
    if line := _pick(world, lines):
        _push(world, {line.defect.name: line})
    return line and line.defect.name


def push_unrelated(world):
    path = world.chance.choice([*_PATHS, "lib/notes.rb"])
    _push(world, {new_name(world): sound_line(world, path)})
    return path


def push_hard_to_read(world):
    path = world.chance.choice([VENDORED, UTF_16])
    _push(world, {new_name(world): sound_line(world, path)})
    return path


def remove_hard_to_read(world):
    if names := [name for name, line in world.truth.code.items() if line.path in (VENDORED, UTF_16)]:
        _push(world, dict.fromkeys(names))
        return "files"
    return None


def force_push_back(world):
    heads = list(world.truth.code_at)
    if head := _pick(world, [head for head in heads if head != world.pull.head_sha]):
        world.pull.repo.move(world.pull.branch, head)
        world.moved(head, world.truth.code_at[head])
    return head and f"to head {heads.index(head) + 1} of {len(heads)}"


def rebase(world):
    world.pull.repo.commit({"README.md": f"A shop called {_word(world)}.\n"})
    world.moved(world.pull.rebase(), world.truth.code)
    return "onto a new base"


def edit_title(world):
    world.pull.edit(title=f"Shop {_word(world, 5)}")
    return world.pull.title


def _live_thread(world):
    threads = [thread for thread in world.pull.threads if world.defect_of(thread) in world.truth.defects]
    return _pick(world, [thread for thread in threads if not thread.resolved])


def _say(world, people, act, *, dismisses):
    if not (thread := _live_thread(world)):
        return None
    person, defect = world.chance.choice(people), world.defect_of(thread)
    what = act(thread, person)
    if dismisses and person != STRANGER:
        world.truth.dismiss(defect, person)
        world.record.status_may_change = True
    return f"{person} on {defect}: {what}"


def _reply(world, texts):
    return lambda thread, person: thread.reply(person, world.chance.choice(texts)).body


def reply_to_dismiss(world):
    return _say(world, [AUTHOR, AUTHOR, WRITER, WRITER, WRITER, STRANGER], _reply(world, _DISMISSALS), dismisses=True)


def reply_look_alike(world):
    return _say(world, [AUTHOR, AUTHOR, WRITER, STRANGER], _reply(world, _LOOK_ALIKES), dismisses=False)


def resolve_thread(world):
    return _say(world, [AUTHOR, WRITER], lambda thread, person: thread.resolve(person) or "resolved", dismisses=True)


def dismiss_review(world):
    review = _pick(world, [each for each in world.posts if each.state in ("APPROVED", "CHANGES_REQUESTED")])
    if not review:
        return None
    state, github = review.state, world.github
    request = urllib.request.Request(
        f"{github.api_url}/repos/acme/shop/pulls/{world.pull.number}/reviews/{review.id}/dismissals",
        json.dumps({"message": "We accept this."}).encode(),
        {"Authorization": f"Bearer {github.token_for(WRITER)}", "Content-Type": "application/json"},
        method="PUT",
    )
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
    if state == "CHANGES_REQUESTED":
        world.truth.dismissed |= {defect for defect in world.truth.raised_by[review.id] if defect.is_critical}
        world.record.status_may_change = True
    return f"post {world.posts.index(review) + 1}, which was {state}"


def _set(world, **values):
    world.settings = replace(world.settings, **values)
    return " ".join(f"{key}={value}" for key, value in values.items())


def change_preset(world):
    preset = world.chance.choice(["standard", "standard", "passes", "team", "mentor", "mentor"])
    return _set(world, preset=preset, quick=preset == "mentor" and world.chance.random() < 0.5)


def toggle_quick(world):
    return _set(world, quick=not world.settings.quick) if world.settings.preset == "mentor" else None


def toggle_persona(world):
    return _set(world, persona=not world.settings.persona)


def toggle_sarif(world):
    return _set(world, sarif=not world.settings.sarif)


def toggle_judge(world):
    return _set(world, judge=not world.settings.judge)


def toggle_verdict(world):
    return _set(world, verdict="comment" if world.settings.verdict == "auto" else "auto")


def ask_afresh(world):
    """For the next run only, which may be a second opinion from another preset."""
    world.restored |= {"fresh": False, "preset": world.settings.preset, "quick": world.settings.quick}
    return _set(world, fresh=True, **world.chance.choice([{}, {"preset": "passes", "quick": False}]))


def lose_database(world):
    if not world.home.exists():
        return None
    shutil.rmtree(world.home)
    world.stored.clear()
    return "and the clones"


def arm_fault(world):
    """For the next run only."""
    if world.fault:
        return None
    chance = world.chance
    world.fault = name = chance.choice([*_FORGE_FAULTS, *_MODEL_FAULTS, *_MODEL_FAULTS])
    if name in _MODEL_FAULTS:
        prompts = chance.choice(["", "You are reviewing", "You are the judge", "Decide what became"])
        world.model_fault = _MODEL_FAULTS[name], prompts
        return f"{name}, for prompts with {prompts!r}"
    request, fault = _FORGE_FAULTS[name]
    times, skip = chance.choice([1, 2, 5]), 0 if request == _CREATE else chance.randrange(12 if request == _READ else 3)
    world.github.fail(*request, fault, times, skip)
    return f"{name}, {times} time(s) after {skip}"


OPENINGS = {plant: 55, plant_token: 20, push_unrelated: 20, push_hard_to_read: 5, plant_seventy: 3}
"""The weights of what a pull request may begin with."""

STEPS = {
    plant: 6,
    plant_token: 1,
    swap_token: 200,
    plant_seventy: 0.1,
    fix_one: 5,
    fix_what_was_posted: 12,
    bring_back: 20,
    push_unrelated: 8,
    push_hard_to_read: 1,
    remove_hard_to_read: 10,
    force_push_back: 3,
    rebase: 3,
    edit_title: 5,
    reply_to_dismiss: 25,
    reply_look_alike: 25,
    resolve_thread: 12,
    dismiss_review: 4,
    change_preset: 5,
    toggle_quick: 20,
    toggle_persona: 3,
    toggle_sarif: 2,
    toggle_judge: 2,
    toggle_verdict: 1,
    ask_afresh: 7,
    lose_database: 3,
    arm_fault: 10,
}
"""Steps that seldom apply weigh more, so that they are taken when they do."""
