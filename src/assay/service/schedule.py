"""Which jobs the stored states call for. They follow from the states alone, so no job can be lost."""

from datetime import datetime
from typing import NamedTuple

from assay.service import talk
from assay.service.gates import next_step
from assay.settings.service import ServiceSettings
from assay.store.database import Database
from assay.store.expenses import spent_in_last_day
from assay.store.pull_state import PullId
from assay.store.pulls import pulls_with_events, states_needing_work


class DueJobs(NamedTuple):
    refreshes: list[PullId]
    reviews: list[tuple[PullId, str]]
    """Each pull request comes with the head commit to review."""
    responses: list[PullId]


def due_jobs(database: Database, settings: ServiceSettings, now: datetime) -> DueJobs:
    with_events = dict.fromkeys(pull for pull in pulls_with_events(database) if settings.tracks(pull.repository))
    states = {state.id: state for state in reversed(states_needing_work(database))}
    spent = spent_in_last_day(database, now) if states else {}
    due = DueJobs([], [], [pull for pull, state in states.items() if talk.is_due(state, settings, spent, now)])
    for pull in with_events | states:
        step = next_step(states.get(pull), pull in with_events, settings, spent, now)
        if step == "look":
            due.refreshes.append(pull)
        elif step != "wait":
            due.reviews.append((pull, states[pull].head_sha))
    return due
