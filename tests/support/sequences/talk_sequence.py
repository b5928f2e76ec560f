"""One seed with talk: after each few comments and pushes, Assay runs until a run meets no fault, and then once more."""

from tests.support.github.rest_reactions import reactions
from tests.support.sequences import entry_points, properties, steps, talk
from tests.support.sequences.properties import Problem
from tests.support.sequences.sequence import World

_PUSHES = {steps.plant: 1.5, steps.fix_one: 1.5, steps.push_unrelated: 2}
_MOST_FAULTY_RUNS = 2


class TalkWorld(World):
    def __init__(self, seed, github, folder, verbose):
        super().__init__(seed, github, folder, verbose)
        self.reviewer, self.owed = talk.Talker(self.truth, seed), talk.Owed()
        self.hidden_from_most, self.owes_summary = "anyone", False
        self.last_comment, self.is_pushed = None, True
        self.is_served = seed % 3 == 2

    def said(self, comment):
        self.last_comment = comment
        self.github.advance(2)

    def moved(self, head, code):
        super().moved(head, code)
        self.is_pushed = True

    def live(self):
        chance = self.chance
        weights = {step: weight * chance.choice([0.2, 1, 2]) for step, weight in (talk.REMARKS | _PUSHES).items()}
        for _ in range(chance.choice([1, 1, 2])):
            self._step({steps.plant: 1})
        for number in range(5):
            for _ in range(chance.choice([1, 2, 3]) if number else 0):
                self._step(weights)
            if chance.random() < 0.3 and not self.is_served:
                steps.lose_database(self)
            self._settle(number)
            if self.outcome.problems:
                return

    def _settle(self, number):
        was_pushed, self.is_pushed = self.is_pushed, False
        self.reviewer.start_run(number, None)
        on_comment = (entry_points.polling_service,) if self.is_served else entry_points.ON_COMMENT
        on_push = entry_points.polling_service if self.is_served else entry_points.action
        entry_point = on_push if was_pushed else self.chance.choice(on_comment)
        comment = None if was_pushed else self.last_comment
        for _ in range(self.chance.randint(0, _MOST_FAULTY_RUNS) if number else 0):
            if not self._deliver(entry_point, comment, faulty=True):
                break
        self._deliver(entry_point, comment)
        self.outcome.problems += self._what_is_owed(entry_point)
        before = self._written()
        self._deliver(self.chance.choice(on_comment), self.last_comment)
        if self._written() != before:
            self.outcome.problems.append(Problem("D: a repeated delivery wrote something", ""))

    def _deliver(self, entry_point, comment, *, faulty=False):
        """Returns whether a fault fired."""
        problems, before, counts = self.outcome.problems, self.posts, self.outcome.counts
        rules = talk.arm_faults(self, entry_points.Kill) if faulty else []
        event = () if entry_point is entry_points.action else (comment,)
        result = entry_points.until_killed(entry_point, self.pull, self.settings, self.folder, *event)
        self.github.rules.clear()
        self.github.advance(2)
        posts, fired = self.posts[len(before) :], [name for name, rule in rules if rule.fired]
        counts.update(("faults that fired", name) for name in fired)
        counts["entry points", entry_point.__name__] += 1
        counts["totals", "runs that met a fault"] += bool(fired)
        counts["totals", "approvals posted"] += sum(post.state == "APPROVED" for post in posts)
        states = [post.state for post in posts]
        self.outcome.log.append(f"RUN {entry_point.__name__}: met {fired}; posts {states}; {self.pull.decision}")
        if self.verbose:
            self.outcome.log += [f"    | {line[:200]}" for line in result.output.splitlines()]
        problems += properties.nothing_crashed(result.output)
        problems += talk.replies_are_single(self, settled=False)
        problems += properties.comments_are_single(map(self.defect_of, self.pull.threads))
        for post in posts:
            self.truth.known |= self.reviewer.reported & self.truth.defects
            if post.state == "APPROVED":
                problems += properties.approval_is_earned(self.truth, self.settings, "posted APPROVED")
            if comment or self.owed.paused:
                self.owed.reviews -= 1
                if self.owed.reviews < 0:
                    problems.append(Problem("D: a review that nobody asked for", post.state))
        return bool(fired)

    def _what_is_owed(self, entry_point):
        pull, owed, posts = self.pull, self.owed, self.posts
        self.owes_summary = bool(posts)
        yield from talk.replies_are_single(self, settled=True)
        has_failed = any("could not be finished" in each.body for each in pull.issue_comments)
        if owed.review_after == len(posts) and not has_failed:
            yield Problem("D: a requested review was lost", "")
        is_reviewed = posts[-1].commit_id == pull.head_sha
        if not (is_reviewed or owed.paused):
            yield Problem("D: the head has no review", entry_point.__name__)
        if pull.decision == "APPROVED" and not is_reviewed:
            yield Problem("A: an approval outlived its commit", "")
        critical = {defect for defect in self.truth.titles if defect.is_critical}
        if pull.decision == "CHANGES_REQUESTED" and critical <= owed.contested - self.truth.unclear:
            yield Problem("D: a request for changes was not lifted", "")

    def _written(self):
        comments = [*self.pull.issue_comments, *self.pull.comments]
        said = [(each.body, len(reactions(each))) for each in comments]
        return said, [review.state for review in self.pull.reviews], self.pull.body
