import os
import stat

import pytest

from assay.models.handoff import Waiting
from assay.store.answers import load_answer
from tests.support.tasks import TOKEN, answer, task, titles


def waiting(open_runner, *tasks):
    with pytest.raises(Waiting) as raised:
        open_runner.ask(tasks)
    return raised.value


def test_a_task_goes_out_with_all_that_is_needed_to_answer_it(open_runner):
    handed = waiting(open_runner("agent"), task(f"Review {TOKEN}."))
    [opened] = handed.tasks
    prompt = opened.prompt_path.read_text()
    assert all(part in prompt for part in ('"confidence"', str(opened.answer_path), str(opened.workdir)))
    assert TOKEN not in prompt + (opened.workdir / "keys.py").read_text()
    assert sorted(path.name for path in opened.workdir.iterdir()) == ["app.py", "keys.py"]
    assert sorted(path.name for path in opened.workdir.with_name("old").iterdir()) == ["app.py", "gone.py"]
    assert stat.S_IMODE(opened.prompt_path.parent.stat().st_mode) == 0o700
    assert handed.as_json()["status"] == "waiting"
    assert list(handed.as_json()["tasks"][0]) == ["id", "role", "name", "prompt_path", "answer_path", "workdir"]


def test_paths_are_stable_and_a_salt_asks_anew(open_runner):
    first = waiting(open_runner("agent"), task()).tasks
    assert waiting(open_runner("agent"), task(), task()).tasks == first
    assert waiting(open_runner("agent", salt=1), task()).tasks[0].answer_path != first[0].answer_path


def test_an_answer_is_stored_while_another_is_open(open_runner, database):
    tasks = task(name="bugs"), task(name="security")
    first, second = waiting(open_runner("agent"), *tasks).tasks
    first.answer_path.write_text(f"```json\n{answer(TOKEN)}\n```\n", encoding="utf-8-sig", newline="\r\n")
    assert waiting(open_runner("agent"), *tasks).tasks == (second,)
    assert TOKEN not in load_answer(database, first.id).answer + first.answer_path.read_text()

    first.answer_path.unlink()
    second.answer_path.write_text(answer("second"))
    assert [titles(outcome) for outcome in open_runner("agent").ask(tasks)] == [["[masked secret]"], ["second"]]


@pytest.mark.parametrize(
    ("written", "error"),
    [
        (b'{"findings": [{"title": "a"}, {"confidence": 1}]}', "findings.1.title: Field required"),
        (b'{"findings": [{"title": "a"}, {"tit', "cut off"),
        (b"", "empty"),
        (answer().encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_invalid_answer_is_asked_again_and_left_in_place(open_runner, written, error):
    [opened] = waiting(open_runner("agent"), task()).tasks
    opened.answer_path.write_bytes(written)
    [again] = waiting(open_runner("agent"), task()).tasks
    assert (again.id, again.answer_path.read_bytes()) == (opened.id, written)
    assert error in again.prompt_path.read_text()


def test_the_export_stays_until_every_review_of_the_change_has_finished(open_runner):
    opened = {name: waiting(open_runner("agent"), task(name=name)).tasks[0] for name in ("one", "two")}
    for name, still_there in (("one", True), ("two", False)):
        opened[name].answer_path.write_text(answer())
        with open_runner("agent") as finishing:
            finishing.ask([task(name=name)])
        assert opened[name].workdir.exists() == still_there


def test_abandoned_tasks_are_removed_in_time(open_runner):
    [abandoned] = waiting(open_runner("agent", exclude=["other"]), task()).tasks
    os.utime(abandoned.prompt_path.parent, (0, 0))
    [current] = waiting(open_runner("agent"), task()).tasks
    assert current.workdir.exists() and not abandoned.prompt_path.parent.exists()
