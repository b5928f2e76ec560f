"""Which jobs the stored states call for. They follow from the states alone, so no job can be lost."""

from datetime import datetime
from typing import NamedTuple

from assay.service.gates import next_step
from assay.settings.service import ServiceSettings
from assay.store.database import Database
from assay.store.expenses import spent_in_last_day
from assay.store.pull_state import PullId
from assay.store.pulls import hinted_pulls, states_needing_work


class DueJobs(NamedTuple):
    looks: list[PullId]
    reviews: list[tuple[PullId, str]]
    """Each with its head commit."""


def due_jobs(database: Database, settings: ServiceSettings, now: datetime) -> DueJobs:
    hinted = dict.fromkeys(pull for pull in hinted_pulls(database) if settings.tracks(pull.repository))
    states = {state.id: state for state in reversed(states_needing_work(database))}
    spent = spent_in_last_day(database, now) if states else {}
    plan = DueJobs([], [])
    for pull in hinted | states:
        step = next_step(states.get(pull), pull in hinted, settings, spent, now)
        if step == "look":
            plan.looks.append(pull)
        elif step != "wait":
            plan.reviews.append((pull, states[pull].head_sha))
    return plan
