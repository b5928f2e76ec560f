"""Storing deliveries before they are answered."""

import asyncio

from assay.service.times import utc_now
from assay.store.database import Database
from assay.store.pulls import PullEvent, save_events


class Intake:
    """Deliveries that arrive during a write share the next one, so a burst does not queue for the disk."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = asyncio.Lock()
        self._next: tuple[list[PullEvent], asyncio.Task[None]] | None = None

    async def store(self, event: PullEvent) -> None:
        if self._next is None:
            batch: list[PullEvent] = []
            self._next = batch, asyncio.create_task(self._write(batch))
        batch, written = self._next
        batch.append(event)
        await asyncio.shield(written)

    async def _write(self, batch: list[PullEvent]) -> None:
        async with self._turn:
            self._next = None
            await asyncio.to_thread(save_events, self._database, batch, utc_now())
