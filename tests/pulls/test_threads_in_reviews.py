from tests.support.pulls import DIVIDE, FILLER, MEAN, pauses, post, pull, said

__all__ = ["pauses", "post", "pull"]

OBJECTION = "The checkout never passes an empty cart."


def test_a_reply_makes_another_review_once_and_reads_nothing_again(assay, post, pull):
    first = post().json["id"]
    pull.threads[0].reply("author", OBJECTION)
    assay.asked.clear()
    second = post().json["id"]
    assert first != second == post().json["id"]
    assert not assay.asked and len(said(pull)) == 1


def test_a_fresh_review_and_the_review_of_a_push_see_the_reply(assay, post, pull):
    post()
    pull.threads[0].reply("author", OBJECTION)
    assay.asked.clear()
    post("--fresh")
    assert {task["name"] for task in assay.asked if OBJECTION in task["prompt"]} == {"bug-hunter", "judge"}
    pull.push({"cart.py": FILLER + MEAN.replace(DIVIDE, "return total / max(len(items), 1)")})
    assay.asked.clear()
    post()
    assert {task["name"] for task in assay.asked if OBJECTION in task["prompt"]} == {"bug-hunter", "follow-up"}
    assay.asked.clear()
    post()
    assert not assay.asked
