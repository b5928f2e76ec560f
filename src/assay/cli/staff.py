"""The question before a staff review."""

from assay.cli.output import is_interactive, say
from assay.pipeline.staff import PRESET
from assay.report.locales import translator
from assay.settings.schema import Settings


def confirm_staff(settings: Settings, *, yes: bool) -> bool:
    """Whether to go on. Only a staff review on a terminal asks."""
    if settings.preset != PRESET or not is_interactive():
        return True
    t = translator(settings.output_language)
    mode = t("staff.mode_judged" if settings.judge else "staff.mode_unjudged")
    if yes:
        say(mode)
        return True
    import questionary

    return bool(questionary.confirm(f"{mode} {t('staff.proceed')}").unsafe_ask())
