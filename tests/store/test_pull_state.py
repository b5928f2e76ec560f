"""Workers of two releases share one database during an upgrade, so the stored keys of a state stay as they are."""

import json
from datetime import UTC, datetime

from sqlalchemy import select

from assay.store.database import Database
from assay.store.pull_state import Lease, PullId
from assay.store.pulls import change_state, load_state
from assay.store.tables import pull_states


def test_the_lease_is_stored_under_its_released_key():
    pull, now = PullId("acme/shop", 1), datetime(2030, 1, 1, tzinfo=UTC)
    lease = Lease(token="abc", worker="one", since=now)
    with Database("sqlite://") as database:
        change_state(database, pull, now, lambda state: state.but(lease=lease))
        with database.transaction() as connection:
            stored = json.loads(connection.scalar(select(pull_states.c.document)))
        assert stored["claim"]["token"] == "abc" and "lease" not in stored
        assert load_state(database, pull).lease == lease
