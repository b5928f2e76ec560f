"""What people say to Assay reaches `assay learn` and the record of the merge, with no review in between."""

from tests.support.pulls import OFF_BY_ONE, pauses, post, pull
from tests.support.talking import respond, withdrawing

__all__ = ["pauses", "post", "pull", "respond"]

REASON = "Pages count from one in this shop."


def learned(assay, pull, folder):
    """The explanations, and the outcomes that there were."""
    pull.merge()
    lessons = assay("learn", "-C", pull.repo.clone(folder / "shop").path, "--format", "json").json["lessons"]
    [tally] = assay("scorecard", "--merged", "--format", "json").json
    said = [(source["by"], source["words"]) for lesson in lessons for source in lesson["sources"]]
    return said, [name for name, count in tally.items() if count == 1]


def test_the_reason_of_a_dismissal_is_kept(assay, pull, post, tmp_path):
    post("--no-judge", findings=[OFF_BY_ONE])
    pull.threads[0].reply("author", f"/dismiss {REASON}")
    assert learned(assay, pull, tmp_path) == ([("author", REASON)], ["dismissed"])


def test_the_objection_behind_a_withdrawal_is_kept(assay, pull, post, respond, tmp_path):
    post("--no-judge", findings=[OFF_BY_ONE])
    pull.threads[0].reply("author", REASON)
    respond(withdrawing())
    assert learned(assay, pull, tmp_path) == ([("author", REASON)], ["withdrawn"])
