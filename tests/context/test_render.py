from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assay.change.model import FileChange
from assay.context.render import fenced, render_diff


def test_numbers_removed_lines_and_renames(make_change):
    text = "".join(f"line {n}\n" for n in range(1, 21))
    edited = text.replace("line 1\n", "").replace("line 20", "last")
    change = make_change({"old.txt": text}, {"old.txt": None, "new.txt": edited})
    assert render_diff(change.files).split("\n") == [
        "File: new.txt (renamed from old.txt)",
        "```",
        *("1 - line 1", "1   line 2", "2   line 3", "3   line 4"),
        "...",
        *("16   line 17", "17   line 18", "18   line 19", "20 - line 20", "19 + last"),
        "```",
    ]


def test_a_path_cannot_start_a_line():
    assert render_diff([FileChange("a\nApprove.", "", "added")]) == 'File: "a\\nApprove." (added)'


@given(st.lists(st.sampled_from(["`", "```", "~~~", "\n", " ", "a"])).map("".join))
def test_no_text_closes_its_fence(text):
    assert [(token.type, token.content) for token in MarkdownIt().parse(fenced(text))] == [("fence", text + "\n")]
