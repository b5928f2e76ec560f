import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.change.diff import parse_hunks
from assay.change.model import Change, FileChange
from assay.change.tree import MemoryTree
from assay.context.groups import split_into_groups
from assay.context.render import render_diff
from assay.errors import UsageError

DIFF_ONLY = Change(MemoryTree({}), MemoryTree({}), "", "", (), source_read=False)


def paths(groups):
    return sorted([file.path for file in group] for group in groups)


def file_of(path, hunks):
    patch = ""
    for index, rows in enumerate(hunks):
        old, new = (sum(mark != other for mark, _ in rows) for other in "+-")
        patch += f"@@ -{index * 100 + 1},{old} +{index * 100 + 1},{new} @@\n"
        patch += "".join(f"{mark}{text}\n" for mark, text in rows)
    return FileChange(path, path, "modified", parse_hunks(patch))


def test_a_small_change_is_one_group(make_change):
    change = make_change({}, {"a/x.py": "x = 1\n", "b/y.go": "package y\n"})
    assert split_into_groups(change, change.files, 2, len(render_diff(change.files))) == [change.files]
    assert split_into_groups(change, [], 400, 1000) == []


def test_related_files_stay_together(make_change):
    files = {
        "a/cart.py": "x = 1\n",
        "b/tax.py": "def tax_rate(): ...\n",
        "c/one.txt": "1\n",
        "c/two.txt": "2\n",
        "d/page.py": "print(tax_rate())\n",
        "tests/test_cart.py": "y = 1\n",
    }
    change = make_change({}, files)
    assert paths(split_into_groups(change, change.files, 2, 9999)) == [
        ["a/cart.py", "tests/test_cart.py"],
        ["b/tax.py", "d/page.py"],
        ["c/one.txt", "c/two.txt"],
    ]


def test_a_big_file_is_cut_between_hunks():
    file = file_of("a.txt", [[("+", "x")] * 6] * 3)
    groups = split_into_groups(DIFF_ONLY, [file], 10, 9999)
    assert [piece.hunks for (piece,) in groups] == [(hunk,) for hunk in file.hunks]


def test_limits_that_nothing_fits_are_refused():
    with pytest.raises(UsageError, match="cannot hold"):
        split_into_groups(DIFF_ONLY, [file_of("a.txt", [[("+", "x")]])], 10, 20)


TEXTS = st.builds(str.__mul__, st.sampled_from(["a", "`", "b ", "```c"]), st.sampled_from([0, 1, 5, 40, 400]))
HUNKS = st.lists(st.lists(st.tuples(st.sampled_from("+- "), TEXTS), min_size=1, max_size=12), min_size=1, max_size=3)


def contents(files):
    found = {}
    for file in files:
        for line in (line for hunk in file.hunks for line in hunk.lines):
            found.setdefault((file.path, line.old, line.new), []).extend(line.text)
    return {key: sorted(characters) for key, characters in found.items()}


@given(st.lists(HUNKS, max_size=4), st.integers(1, 30), st.integers(120, 2000))
def test_limits_hold_and_nothing_is_lost_or_repeated(hunks_by_file, max_lines, max_chars):
    files = [file_of(f"d{index % 2}/f{index}.txt", hunks) for index, hunks in enumerate(hunks_by_file)]
    groups = split_into_groups(DIFF_ONLY, files, max_lines, max_chars)
    for group in groups:
        assert len(render_diff(group)) <= max_chars
        assert sum(file.changed_lines for file in group) <= max_lines
        assert len({file.path for file in group}) == len(group)
        for hunk in (hunk for file in group for hunk in file.hunks):
            assert {line.new for line in hunk.lines} - {None} == set(hunk.span.lines("RIGHT"))
    assert contents(file for group in groups for file in group) == contents(files)
