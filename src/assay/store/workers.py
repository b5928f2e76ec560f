"""The service's running processes, and the settings that they run with."""

from datetime import datetime, timedelta

from sqlalchemy import select

from assay.settings.service import ServiceSettings
from assay.store.database import Database, passing_over_damage
from assay.store.tables import workers


def save_heartbeat(database: Database, worker: str, settings: ServiceSettings, now: datetime) -> None:
    expiry = {"expires_at": (now + timedelta(seconds=settings.worker_timeout)).timestamp()}
    row = {"id": worker, "started_at": now.timestamp(), "settings": settings.model_dump_json(), **expiry}
    database.execute(database.insert(workers).values(row).on_conflict_do_update(index_elements=["id"], set_=expiry))


def live_workers(database: Database, now: datetime) -> dict[str, ServiceSettings]:
    """Return each running worker's settings by its id, the most recently started first."""
    query = select(workers).where(workers.c.expires_at > now.timestamp()).order_by(workers.c.started_at.desc())
    rows = database.execute(query)
    live = {row.id: ServiceSettings() for row in rows}  # A worker whose settings are damaged is alive all the same.
    for row in rows:
        with passing_over_damage(f"row of worker {row.id}"):
            live[row.id] = ServiceSettings.model_validate_json(row.settings)
    return live


def retire_worker(database: Database, worker: str) -> None:
    database.execute(workers.delete().where(workers.c.id == worker))


def forget_workers_before(database: Database, cutoff: datetime) -> None:
    database.execute(workers.delete().where(workers.c.expires_at < cutoff.timestamp()))
