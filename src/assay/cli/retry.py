"""`assay retry`."""

from assay.cli.options import Config, own_settings


def retry(pr: str, /, *, force: bool = False, config: Config = None) -> None:
    """Clear a pull request's failures, and have the service look at it again.

    Args:
        pr: OWNER/REPO#NUMBER, or the number alone.
        force: Review it anew even if its head is reviewed, as a `/review` comment does.
    """
    from assay.service.diagnosis import diagnose, find_pull, service_settings
    from assay.service.retry import retry_pull
    from assay.service.times import utc_now
    from assay.store.database import Database

    settings, now = own_settings(config), utc_now()
    with Database(settings.database_url) as database:
        pull, service = find_pull(database, pr), service_settings(database, settings.service, now)
        retry_pull(database, pull, service, now, force=force)
        found = diagnose(database, pull, service, now)
    print(f"{pull} has no failures now, and the service will read it again.")
    if found.blocking_gate:
        advice = "Add --force to review it now." if found.force_would_help else f"See `assay why {pull}`."
        print(f"As last seen, the `{found.blocking_gate}` gate still blocks it. {advice}")
    if not found.workers:
        print("No worker is running on this database. Start `assay serve`.")
