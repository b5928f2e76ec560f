"""`assay why`."""

from assay.cli.options import Config, TextOrJson


def why(pr: str, /, *, format: TextOrJson = "text", config: Config = None) -> int:
    """Explain why the service is, or is not, reviewing a pull request.

    Parameters
    ----------
    pr
        OWNER/REPO#NUMBER, or the number alone.
    format
        How to print the diagnosis.
    """
    from assay.service.diagnosis import diagnose, find_pull, inspect_clone, measure_diff, service_settings
    from assay.service.rendering import render
    from assay.service.times import utc_now
    from assay.settings.loading import Overrides, load_settings
    from assay.store.database import Database

    overrides, now = Overrides(config_file=config), utc_now()
    settings = load_settings(overrides).settings
    with Database(settings.database_url) as database:
        pull = find_pull(database, pr)
        found = diagnose(database, pull, service_settings(database, settings.service, now), now)
    if found.status:
        found = found.but(clone=inspect_clone(pull), diff=measure_diff(pull, overrides))
    print(found.model_dump_json(indent=2) if format == "json" else render("why.txt", now, d=found).rstrip())
    return 0
