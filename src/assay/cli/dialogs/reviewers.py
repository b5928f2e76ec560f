"""Showing who will review, and letting a person change that."""

from collections.abc import Collection, Sequence

from assay.cli import output
from assay.pipeline.job import Job
from assay.report.locales import translator
from assay.report.plain import one_line
from assay.reviewers.selection import Assignment


def choose_reviewers(job: Job, *, may_ask: bool) -> Sequence[str] | None:
    """Show who will review. Returns the names that a person on a terminal wants instead, if any."""
    if not job.assignments:
        return None
    _show(job, job.assignments)
    current = [each.persona.name for each in job.assignments if each.files]
    return _ask(job, current) if may_ask and output.is_interactive() else None


def _show(job: Job, assignments: Sequence[Assignment]) -> None:
    t, files = translator(job.settings.output_language), job.to_read
    added, removed = sum(len(file.added) for file in files), sum(len(file.removed) for file in files)
    size = f"{t('report.files', count=len(files))}, +{added} -{removed}"
    output.say(one_line(t("cast.heading", target=job.change.label, size=size)))
    width = max(len(each.persona.name) for each in assignments)
    for each in assignments:
        share = t("report.files", count=len(each.files)) if each.files else t("reviewer_status.skipped")
        output.say(f"  {one_line(each.persona.name):<{width}}  {share:<9}  {one_line(each.reason)}")


def _ask(job: Job, current: Sequence[str]) -> Sequence[str] | None:
    """The new reviewers, or None to go on with these."""
    import questionary

    t, personas = translator(job.settings.output_language), job.personas

    def pick(question: str, names: Collection[str]) -> list[str]:
        choices = [questionary.Choice(one_line(f"{name}: {personas[name].description}"), name) for name in names]
        return list(questionary.checkbox(t(question), choices).unsafe_ask()) if choices else []

    def known(text: str) -> bool | str:
        valid = _listed(text) and personas.keys() >= set(_listed(text))
        return True if valid else one_line(t("cast.choose_from", names=", ".join(sorted(personas))))

    actions = [questionary.Choice(t(f"cast.{action}"), action) for action in ("go", "reduce", "expand", "custom")]
    match questionary.select(t("cast.question"), actions).unsafe_ask():
        case "reduce":
            leaving = pick("cast.remove", current)
            return [name for name in current if name not in leaving] or current
        case "expand":
            return [*current, *pick("cast.add", sorted(personas.keys() - set(current)))]
        case "custom":
            return _listed(questionary.text(t("cast.names"), validate=known).unsafe_ask())
    return None


def _listed(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()
