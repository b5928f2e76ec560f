"""Showing a panel's cast, and letting a person change it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from assay.cli import output
from assay.models.routes import parse_route
from assay.pipeline.job import Job
from assay.pipeline.stages.reviewing import cast_for
from assay.report.locales import translator
from assay.report.plain import one_line
from assay.reviewers.personas import load_personas
from assay.reviewers.selection import Assignment
from assay.settings.presets import load_preset


def confirm_cast(job: Job, *, yes: bool = False) -> Job:
    """Asks only on a terminal, and not where the roles were named."""
    preset = load_preset(job.settings.preset)
    if not (preset.panel and job.to_read) or parse_route(job.settings.model).kind == "none":
        return job
    asks = output.is_interactive() and not (yes or job.settings.roles)
    while True:
        roles = cast_for(job, preset)
        _show(job, roles)
        names = _ask(job, [role.persona.name for role in roles if role.files]) if asks else None
        if names is None:
            return job
        job = replace(job, settings=job.settings.but(roles=tuple(names)))


def _show(job: Job, roles: Sequence[Assignment]) -> None:
    t, files = translator(job.settings.output_language), job.to_read
    added, removed = sum(len(file.added) for file in files), sum(len(file.removed) for file in files)
    size = f"{t('report.files', count=len(files))}, +{added} -{removed}"
    output.say(one_line(t("cast.heading", target=job.change.label, size=size)))
    width = max(len(role.persona.name) for role in roles)
    for role in roles:
        share = t("report.files", count=len(role.files)) if role.files else t("reviewer_status.skipped")
        output.say(f"  {one_line(role.persona.name):<{width}}  {share:<9}  {one_line(role.reason)}")


def _ask(job: Job, current: Sequence[str]) -> Sequence[str] | None:
    """The new cast, or None to go on with this one."""
    import questionary

    t, personas = translator(job.settings.output_language), load_personas(job.change.base)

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
