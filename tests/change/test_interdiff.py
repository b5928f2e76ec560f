from dataclasses import replace
from difflib import unified_diff

from hypothesis import given
from hypothesis import strategies as st

from assay.change import interdiff
from assay.change.diff import parse_hunks
from assay.change.model import Change, FileChange
from assay.change.skip_rules import OUTPUTS_ONLY
from assay.change.tree import MemoryTree

BASE = [f"line {number}" for number in range(40)]


def change(base, **heads):
    def file(path, head):
        return FileChange(path, path, "modified", parse_hunks("\n".join(unified_diff(base, head, lineterm=""))))

    return Change(
        MemoryTree(dict.fromkeys(heads, "\n".join(base).encode())),
        MemoryTree({}),
        "",
        "",
        tuple(file(*pair) for pair in heads.items()),
    )


def new_since(before, now):
    return interdiff.new_since(interdiff.outline(before), now)


def added(files):
    return {text for file in files for text in file.added.values()}


def inserted(lines, position, text):
    return [*lines[:position], text, *lines[position:]]


@given(st.lists(st.integers(0, 40), min_size=1, max_size=5), st.lists(st.integers(0, 45), max_size=3))
def test_every_new_line_is_read_under_its_true_number(first, second):
    old = BASE
    for number, position in enumerate(first):
        old = inserted(old, position, f"old {number}")
    new = old
    for number, position in enumerate(second):
        new = inserted(new, position, f"new {number}")
    files = new_since(change(BASE, a=old), change(BASE, a=new))
    assert added(files) >= {f"new {number}" for number in range(len(second))} and bool(files) == bool(second)
    for hunk in (hunk for file in files for hunk in file.hunks):
        assert [line.text for line in hunk.lines] == [new[number - 1] for number in hunk.span.lines("RIGHT")]


def test_one_edit_to_a_long_new_file_is_read_alone():
    assert len(added(new_since(change([], a=BASE), change([], a=inserted(BASE, 20, "new"))))) == 7


def test_a_line_that_moved_or_went_is_read_again():
    guarded = change(BASE, a=inserted(inserted(BASE, 30, "use"), 5, "guard"))
    assert "guard" in added(new_since(guarded, change(BASE, a=inserted(inserted(BASE, 30, "use"), 35, "guard"))))
    assert "use" in added(new_since(guarded, change(BASE, a=inserted(BASE, 30, "use"))))


def test_a_file_that_was_taken_back_reopens_everything():
    assert new_since(change(BASE, a=BASE[1:], b=BASE[2:]), change(BASE, a=BASE[1:])) is None


def test_an_edit_that_moves_between_look_alike_places_is_read():
    twins = [line for name in ("wipe", "ping") for line in (f"def {name}():", *BASE[:10])]
    before, now = (change(twins, a=inserted(twins, position, "guard()")) for position in (5, 16))
    assert added(new_since(before, now)) == {"guard()"}


def test_an_edit_that_was_taken_back_from_a_file_that_is_still_listed_reopens_everything():
    before, now = change(BASE, a=BASE[1:], b=BASE[2:]), change(BASE, a=BASE[1:])
    for left in (FileChange("c", "b", "renamed"), FileChange("b", "b", "modified", skipped=OUTPUTS_ONLY)):
        assert new_since(before, replace(now, files=(*now.files, left))) is None
