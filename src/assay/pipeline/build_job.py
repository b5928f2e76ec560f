"""From a request and its loaded target to the job of reviewing it."""

from collections.abc import Sequence

from assay.change.globs import matcher
from assay.change.model import Change
from assay.checks.sarif import read_sarif
from assay.context.noise import parts_as_read, reduce_noise
from assay.errors import UsageError
from assay.models.routes import has_model
from assay.pipeline.fingerprint import fingerprint
from assay.pipeline.job import CommentReader, Job, LoadedTarget
from assay.pipeline.paths import checked_paths, within_paths
from assay.pipeline.request import Request
from assay.pipeline.user_input import describe_change, read_conversation, read_references
from assay.report.locales import translator
from assay.reviewers.dimensions import fitting_dimensions, skimmer, with_dimensions
from assay.reviewers.focus import checked_focus, focus_reviewer
from assay.reviewers.personas import load_personas
from assay.reviewers.selection import TriggerContext, select_reviewers
from assay.settings.presets import Preset, load_preset, preset_names
from assay.settings.schema import Settings


def build_job(request: Request, target: LoadedTarget) -> Job:
    """Bad input is refused here, before anything is spent on a model."""
    settings, preset = target.settings, load_preset(target.settings.preset)
    _check(request, preset, target)
    change, ticket, comments_in_document = describe_change(target.change, request, preset)
    references, conversation = read_references(request.references), read_conversation(request.conversation)
    sarif = tuple(read_sarif(path, change) for path in request.sarif)
    has_reviewers = preset.reviewers and has_model(settings)
    personas = load_personas(change.base) if has_reviewers else {}
    read_comments = None if settings.default_review_source == "none" else target.read_comments or comments_in_document
    skimmed = [file.path for file in change.files if file.scope == "out" and preset.out_of_scope == "skim"]
    place = (target.pull.key, target.pull.draft) if target.pull else change.checkout
    focus = checked_focus(request.focus)
    reading = (request.quick, references, conversation, skimmed, request.pr_doc and change.intent.description)
    paths = checked_paths(request.paths, change)
    other = (place, ticket, sarif, request.all_bot_reviews, request.whole_change, change.source_read)
    identity = fingerprint(
        change,
        settings,
        reviewers=[preset, *personas.values()],
        reading=(*reading, focus) if focus else reading,
        other=(*other, paths) if paths else other,
    )
    recalled = target.recall(change, identity)
    change = reduce_noise(within_paths(change, paths))
    new = [file for file in recalled.unreviewed or () if not change.by_path[file.path].skipped]
    to_read = change.as_read if recalled.unreviewed is None else parts_as_read(change, new)
    wanted = settings.quick_review_dimensions if request.quick else settings.full_review_dimensions
    in_scope = [file for file in change.reviewable if file.scope == "in"]
    dimensions = fitting_dimensions(wanted, in_scope) if preset.dimensions_for else {}
    names, notes = _reviewers_by_size(change, preset, settings, has_pull=bool(target.pull))
    subjects = [commit.message.partition("\n")[0] for commit in change.commits]
    triggers = TriggerContext([name for name, _ in references], conversation, subjects)
    assignments = []
    if personas and to_read:
        files = [file for file in to_read if file.path not in skimmed]
        for each in select_reviewers(files, personas, preset, settings, triggers, names):
            is_briefed = each.persona.name == preset.dimensions_for
            language = settings.output_language
            assignments.append(with_dimensions(each, dimensions, language, quick=request.quick) if is_briefed else each)
        if outside := [file for file in to_read if file.path in skimmed]:
            assignments.append(skimmer(outside))
        if focus:
            assignments.append(focus_reviewer(focus, to_read, assignments))
    return Job(
        change=change,
        settings=settings,
        preset=preset,
        stages=preset.quick_stages if request.quick else preset.stages,
        fingerprint=identity.with_threads(recalled.threads),
        recalled=recalled,
        to_read=to_read,
        personas=personas,
        assignments=tuple(assignments),
        dimensions=dimensions,
        notes=(*target.notes, *recalled.notes, *request.notes, *notes),
        pull=target.pull,
        posting=request.posting,
        fresh=request.fresh,
        quick=request.quick,
        ticket=ticket,
        references=references,
        conversation=conversation,
        sarif=sarif,
        read_comments=CommentReader(read_comments) if read_comments else None,
        all_bot_reviews=request.all_bot_reviews or preset.bot_reviews == "all",
        paths=paths,
    )


def _check(request: Request, preset: Preset, target: LoadedTarget) -> None:
    if preset.target == "pull" and not (target.pull or request.pr_doc):
        raise UsageError(f"The `{preset.name}` preset needs a pull request. Give its number or its address.")
    if request.quick and not preset.quick_stages:
        others = ", ".join(name for name in preset_names() if load_preset(name).quick_stages)
        raise UsageError(f"--quick is the short form of the `{others}` preset, not of `{preset.name}`.")
    if request.posting and not preset.can_post:
        raise UsageError(f"The `{preset.name}` preset is read-only, so it cannot post. Leave out --post.")


def _reviewers_by_size(
    change: Change, preset: Preset, settings: Settings, *, has_pull: bool
) -> tuple[Sequence[str], list[str]]:
    """The reviewers that the user named or the preset's tiers call for, if any, and notes about that."""
    t, tiers, files = translator(settings.output_language), preset.tiers, change.files
    notes = [t("selection.no_pull")] if preset.target == "pull_if_any" and not has_pull else []
    lines = sum(file.changed_lines for file in files)
    if tiers and files and not settings.roles:
        if all(matcher(tiers.light_paths)(file.path.lower()) for file in files):
            return tiers.light, [*notes, t("selection.light")]
        if lines > tiers.large_lines or len(files) > tiers.large_files:
            return tiers.core, [*notes, t("selection.large", lines=lines, files=len(files))]
    return settings.roles, notes
