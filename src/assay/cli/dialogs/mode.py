"""Stating whether a judge will run, before a review starts."""

from assay.cli.output import is_interactive, say
from assay.report.locales import translator
from assay.settings.schema import Settings


def confirm_mode(settings: Settings, *, yes: bool) -> bool:
    """Whether to go on. The mode is always stated; only a terminal is asked."""
    t = translator(settings.output_language)
    mode = t("selection.mode_judged" if settings.judge else "selection.mode_unjudged")
    if yes or not is_interactive():
        say(mode)
        return True
    import questionary

    return bool(questionary.confirm(f"{mode} {t('selection.proceed')}").unsafe_ask())
