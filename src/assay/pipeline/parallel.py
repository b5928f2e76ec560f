"""Running stages side by side."""

from concurrent.futures import ThreadPoolExecutor

from assay.findings.review import Review
from assay.models.handoff import Waiting
from assay.pipeline.job import Run, Stage

_JOINED_FIELDS = {"findings", "notes", "coverage", "reviewers"}


def in_parallel(first: Stage, *others: Stage) -> Stage:
    """One stage out of several that only add to a review. A hand-off lists the tasks of all of them at once."""

    def stage(run: Run, review: Review) -> Review:
        def attempt(each: Stage) -> Review | Waiting:
            try:
                return each(run, review)
            except Waiting as waiting:
                return waiting

        pool = ThreadPoolExecutor()
        try:
            futures = [pool.submit(attempt, other) for other in others]
            results = [attempt(first), *(future.result() for future in futures)]
        finally:
            pool.shutdown(wait=False)  # After Ctrl-C, the calls in those threads are cancelled further up.
        tasks = [task for result in results if isinstance(result, Waiting) for task in result.tasks]
        if not all(task.optional for task in tasks):
            raise Waiting(tasks)
        return _joined(review, [result for result in results if isinstance(result, Review)])

    return stage


def _joined(before: Review, results: list[Review]) -> Review:
    joined = before
    for result in results:
        changed = {
            name: value for name, value in result if name not in _JOINED_FIELDS and value != getattr(before, name)
        }
        joined = joined.but(**changed, reviewers=(*joined.reviewers, *result.reviewers[len(before.reviewers) :]))
        added = (finding.but(id="") for finding in result.findings[len(before.findings) :])
        joined = joined.adding(findings=added, notes=result.notes, gaps=result.coverage.gaps)
    return joined
