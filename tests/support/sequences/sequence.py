"""One seed: a pull request is opened, and then changed and reviewed a few times, until a property breaks."""

import json
import random
import re
import traceback
from collections import Counter
from dataclasses import dataclass, field, replace

from tests.support.github import GitHub
from tests.support.model_server import ModelServer
from tests.support.sequences import entry_points, properties, steps
from tests.support.sequences.entry_points import ENTRY_POINTS, Result
from tests.support.sequences.properties import RECOMMENDATIONS, Problem, Record, Run
from tests.support.sequences.reviewer import PERSONA, Reviewer
from tests.support.sequences.truth import BASE, NAME, WRITER, Settings, Truth, files_of, sarif_of


@dataclass
class Outcome:
    seed: int
    log: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    """By a group, such as `steps`, and a name."""

    def __str__(self):
        problems = (f"BROKEN {problem.kind}: {problem.detail}" for problem in self.problems)
        return "\n  ".join([f"seed {self.seed}", *self.log, *problems])


def run_seed(seed, folder, *, verbose=False, kind=None):
    """With `verbose`, the log also has what Assay printed and posted. `kind` is a subclass of `World`."""
    (work := folder / "work").mkdir()
    with GitHub(folder / "github") as github, ModelServer() as model:
        world = (kind or World)(seed, github, work, verbose)
        model.script = world.reviewer
        with entry_points.environment(github, model, world.home, work):
            world.live()
    return world.outcome


class World:
    def __init__(self, seed, github, folder, verbose):
        self.github, self.folder, self.home, self.verbose = github, folder, folder / "home", verbose
        self.chance, self.outcome = random.Random(seed), Outcome(seed)
        self.truth, self.record, self.settings = Truth(), Record(), Settings()
        self.reviewer = Reviewer(self.truth, seed)
        self.stored = {}
        """The runs whose reviews are in the database, by the review's id."""
        self.sent = set()
        """The ids of those that have been posted."""
        self.served = None
        """The head that the service last reviewed."""
        self.restored = {}
        """The settings that go back to these values after the next run."""
        self.fault = self.model_fault = None
        self.hidden_from_most = self.chance.choice(["anyone", "anyone", "anyone", "persona", "mentor", "sarif"])
        code = {steps.new_name(self): steps.sound_line(self, "app/cart.rb")}
        self.pull = github.pull(BASE, files_of(code), title="Shop")
        self.pull.repo.grant(WRITER, "write")
        self.moved(self.pull.head_sha, code)

    def live(self):
        chance = self.chance
        # A seed that leaves out some steps goes deeper with the others.
        weights = {step: weight * chance.choice([0.1, 1, 2]) for step, weight in steps.STEPS.items()}
        revealing = {"persona": steps.toggle_persona, "sarif": steps.toggle_sarif, "mentor": steps.toggle_quick}
        if step := revealing.get(self.hidden_from_most):
            weights[step] = 30
        if self.hidden_from_most == "mentor":
            self.settings = Settings(preset="mentor", quick=True)
        for _ in range(chance.choice([1, 1, 1, 2])):
            self._step(steps.OPENINGS)
        if any(defect.wordy for defect in self.truth.defects):
            weights[steps.fix_what_was_posted] = 150
        if chance.random() < 0.3:
            self._step(dict.fromkeys([steps.change_preset, steps.toggle_judge, steps.arm_fault], 1))
        for number in range(chance.choice([3, 4, 5, 6])):
            untaken = dict(weights)
            for _ in range(chance.choice([0, 1, 1, 2, 2, 2, 3]) if number else 0):
                del untaken[self._step(untaken)]
            self._run(number)
            if self.outcome.problems:
                return

    def moved(self, head, code):
        self.truth.move_to(head, code)
        self.record.reviewed_heads.discard(head)

    @property
    def posts(self):
        return [review for review in self.pull.reviews if review.user.login == "reviewer" and review.body]

    def names_in(self, review):
        """The names of the lines that a reader of the review is told about."""
        texts = [review.body, *(f"{comment.path} {comment.body}" for comment in review.comments)]
        return set(NAME.findall(re.sub(r"<!--.*?-->", "", "\n".join(texts), flags=re.DOTALL)))

    def defect_of(self, thread):
        name = NAME.search(f"{thread.path} {thread.comments[0].body}")
        line = name and self.truth.code_at[thread.commit_id].get(name[0])
        return line and line.defect

    def _choose(self, weights):
        return self.chance.choices(list(weights), list(weights.values()))[0]

    def _step(self, weights):
        while not (done := (step := self._choose(weights))(self)):
            pass
        self.outcome.counts["steps", step.__name__] += 1
        self.outcome.log.append(f"{step.__name__}: {done}")
        return step

    def _run(self, number):
        self._write_inputs()
        self.reviewer.start_run(number, self.model_fault)
        before = self.posts
        self.record.verdicts = {(post.commit_id, post.state) for post in before if post.state == self.pull.decision}
        late = next((id for id in self.stored if self.chance.random() < (0.02 if id in self.sent else 0.3)), None)
        usable = {each: weight for each, weight in ENTRY_POINTS.items() if entry_points.can_run(each, self.settings)}
        entry_point = entry_points.post_stored if late else self._choose(usable)
        try:
            result = entry_point(late, Settings()) if late else entry_point(self.pull, self.settings, self.folder)
        except Exception:
            result = Result(output=f"{traceback.format_exc()}This is a bug.")
        posts = self.posts[len(before) :]
        faulted = bool(self.reviewer.failures or any(rule.fired for rule in self.github.rules))
        run = self._posted_late(late, posts) if late else self._as_run(result, faulted)
        self._log(entry_point, run, result, posts, faulted)
        self.record.fresh_runs += run.settings.fresh
        # The service leaves alone the head that it last reviewed.
        may_skip = entry_point is entry_points.service and run.head == self.served
        self._check(run, result, posts, faulted, recommends=not (late or (may_skip and not run.verdict)))
        if entry_point is entry_points.service and result.delivered:
            self.served = run.head
        if result.review_id:
            self.stored[result.review_id] = replace(run, settings=replace(run.settings, fresh=False))
        if result.delivered:
            self.sent.add(late or result.review_id)
        self.github.rules.clear()
        self.settings, self.restored = replace(self.settings, **self.restored), {}
        self.fault = self.model_fault = None

    def _write_inputs(self):
        persona = self.home / "personas" / "money.toml"
        persona.parent.mkdir(parents=True, exist_ok=True)
        persona.unlink(missing_ok=True)
        if self.settings.persona:
            persona.write_text(PERSONA)
        (self.folder / entry_points.SARIF_FILE).write_text(json.dumps(sarif_of(self.truth.code)))

    def _as_run(self, result, faulted):
        truth, reviewer = self.truth, self.reviewer
        perhaps = frozenset((truth.findable(self.settings) | reviewer.reported) - truth.known)
        found = perhaps & reviewer.reported if reviewer.failures else perhaps
        return Run(self.pull.head_sha, self.settings, result.verdict, faulted, found, perhaps)

    def _posted_late(self, review_id, posts):
        """What has been said since may have changed its recommendation."""
        run = self.stored[review_id]
        is_current = posts and run.head == self.pull.head_sha
        return replace(run, verdict=RECOMMENDATIONS.get(posts[0].state)) if is_current else run

    def _check(self, run, result, posts, faulted, *, recommends):
        truth, record, problems = self.truth, self.record, self.outcome.problems
        is_current = run.head == self.pull.head_sha
        problems += properties.nothing_crashed(result.output)
        if len(posts) > 1:
            problems.append(Problem("B: posted twice in one run", f"{len(posts)} reviews"))
        for post in posts[:1]:
            placed = {self.defect_of(comment.thread) for comment in post.comments} - {None}
            is_news = properties.is_news(truth, record, run, post, placed)
            if record.fresh_runs and (run.settings.fresh or not is_news):
                record.fresh_runs -= 1
            elif not is_news:
                problems.append(Problem("B: posted with nothing new", f"{post.state}, recommending {run.verdict}"))
            problems += properties.smaller_points_stay_small(post.body, placed, record.listed, run.settings)
            record.listed |= properties.points_in(post.body)
            self._remember(run, post, placed, faulted)
        ended_well = is_current and not (faulted or run.faulted) and (result.delivered or posts)
        if posts or ended_well:
            truth.known |= run.found & truth.defects
        approvals = {
            "posted APPROVED": any(post.state == "APPROVED" for post in posts),
            "returned approve": result.verdict == "approve",
            "left an approval standing": ended_well and self.pull.decision == "APPROVED",
        }
        if how := " and ".join(way for way, happened in approvals.items() if happened):
            problems += properties.approval_is_earned(truth, run.settings, how)
        problems += properties.comments_are_single(map(self.defect_of, self.pull.threads))
        if recommends:
            problems += properties.clean_is_approved(truth, run)
            self.outcome.counts["totals", "runs on a clean change"] += truth.is_plainly_clean(run.settings)

    def _remember(self, run, post, placed, faulted):
        truth, record = self.truth, self.record
        truth.raised_by[post.id] = run.perhaps_found | placed
        # A review that is posted late, or that met a fault, may not be the first to raise what it found.
        truth.unclear |= (run.perhaps_found - run.found) | (run.found & truth.known)
        record.raised |= truth.raised_by[post.id]
        record.reviewed_heads.add(run.head)
        record.last = replace(run, faulted=run.faulted or faulted)
        # A review of an older commit says nothing of the head, and may raise what has been fixed since.
        record.status_may_change = run.head != self.pull.head_sha

    def _log(self, entry_point, run, result, posts, faulted):
        counts, log = self.outcome.counts, self.outcome.log
        counts["entry points", entry_point.__name__] += 1
        counts["totals", "reviews run"] += entry_point is not entry_points.post_stored
        counts["totals", "posts"] += len(posts)
        counts["totals", "approvals posted"] += sum(post.state == "APPROVED" for post in posts)
        counts.update(("slips of a reviewer", note.partition(": ")[2]) for note in self.reviewer.notes)
        if faulted:
            counts["faults that fired", self.fault] += 1
        facts = [
            *([] if run.head == self.pull.head_sha else ["of an older head"]),
            *sorted(self.reviewer.notes),
            *([f"met the {self.fault}"] if faulted else []),
            f"recommends {run.verdict}",
            *([f"posts {post.state} with {len(post.comments)} inline" for post in posts] or ["posts nothing"]),
            f"the decision is {self.pull.decision}",
        ]
        log.append(f"RUN {entry_point.__name__} [{run.settings}]: {'; '.join(facts)}")
        if self.verbose:
            texts = [result.output, *(each.body for post in posts for each in (post, *post.comments))]
            log += [f"    | {line[:200]}" for text in texts for line in text.splitlines() if line]
