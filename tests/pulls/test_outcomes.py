"""What had become of each posted finding by the merge."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from assay.findings.review import Pull
from assay.forge.connect import connect
from assay.pulls.outcomes import record_outcomes
from assay.settings.load import Overrides
from assay.store.database import Database
from assay.store.outcomes import FindingOutcome, Tally, save_outcomes, tally_outcomes
from assay.store.tables import outcomes
from tests.support.pulls import AFTER, OFF_BY_ONE, SLICE, pauses, post, pull

__all__ = ["pauses", "post", "pull"]

PAGE = AFTER["page.py"]
REWRITTEN = {"page.py": PAGE.replace(SLICE, "return items[:count]")}


def record(**changes):
    with connect("acme/shop", read_only=True) as forge, Database() as database:
        record_outcomes(forge, replace(forge.pull(1), **changes), Overrides(), database)
        return database.execute(select(outcomes))


@pytest.mark.parametrize(
    ("pushed", "resolved", "outcome"),
    [
        (None, False, "open"),
        (None, True, "dismissed"),
        ({"README.md": "Another shop.\n"}, False, "open"),
        (REWRITTEN, False, "unknown"),
        (REWRITTEN, True, "fixed"),
        ({"page.py": f"# Guarded.\n{PAGE}"}, True, "unknown"),
        ({"page.py": None}, False, "fixed"),
        ({"page.py": None, "paging.py": PAGE}, False, "unknown"),
    ],
)
def test_a_push_that_nobody_reviewed_is_compared(pull, post, pushed, resolved, outcome):
    post("--no-judge", findings=[OFF_BY_ONE])
    if pushed:
        pull.push(pushed)
    if resolved:
        pull.threads[0].resolve("author")
    assert record() == []
    pull.merge()
    assert [(row.outcome, row.inline, row.severity) for row in record()] == [(outcome, True, "major")]


def test_the_command_line_records_findings_of_the_body_and_shows_the_share(assay, pull, post, tmp_path):
    post("--no-judge", "--max-inline", 0)
    pull.push(REWRITTEN)
    post("--no-judge", "--max-inline", 0)
    pull.merge()
    assert "No merge" in assay("scorecard", "--merged").out
    clone = pull.repo.clone(tmp_path / "shop").path
    assert ["Recorded 1" in assay("learn", "-C", clone).err for _ in range(2)] == [True, False]
    assert sorted((row.outcome, row.inline) for row in record()) == [("fixed", False), ("open", False)]
    assert "50% of 2" in assay("scorecard", "--merged").out
    assert assay("scorecard", "--merged", "--format", "json").json[0]["fixed_share"] == 0.5


def test_what_is_said_after_the_merge_does_not_count(pull, post):
    post("--no-judge", findings=[OFF_BY_ONE])
    pull.merge()
    with connect("acme/shop") as forge:
        merged_at = forge.pull(1).merged_at
    pull.threads[0].reply("author", "wontfix")
    pull.threads[0].comments[-1].review.created += 60
    assert [row.outcome for row in record(merged_at=merged_at)] == ["open"]


def test_the_first_record_stands_and_is_counted_in_its_period(database_url):
    now, day = datetime.now(UTC), timedelta(days=1)

    def save(repository, number, at, *results):
        found = [FindingOutcome(str(id), "major", True, at - day, each) for id, each in enumerate(results)]
        save_outcomes(database, Pull(host="forge.invalid", repository=repository, number=number), at, found)

    with Database(database_url) as database:
        save("Acme/Shop", 1, now, "fixed", "withdrawn", "unknown")
        save("acme/shop", 1, now, "open", "open", "open", "open")
        save("acme/shop", 2, now - 9 * day, "dismissed")
        save("acme/shop", 3, now)
        save("acme/app", 1, now, "unknown")
        assert tally_outcomes(database, repository="ACME/shop", until=now) == [Tally("acme/shop", dismissed=1)]
        app, shop = tally_outcomes(database, since=now - day)
    assert shop == Tally("acme/shop", fixed=1, withdrawn=1, unknown=1)
    assert (app.fixed_share, shop.fixed_share) == (None, 0.5)
