import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.forge.bots import coderabbit, copilot, review_bot_of
from assay.forge.protocol import Account
from tests.support.auditing import CODERABBIT_BODY, COPILOT_BODY


def places(points):
    return [(point.path, point.start_line, point.end_line) for point in points]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_coderabbit_findings_in_a_review_body(ending):
    points = coderabbit.body_points(CODERABBIT_BODY.replace("\n", ending))
    assert places(points) == [("lib/comments.py", 40, 44), ("cart.py", 2, 2), ("cart.py", 3, 4)]
    titles = [coderabbit.title(point.text) for point in points]
    assert titles == ["The lock is never released.", "Name it head.", "Use sum alone."]
    assert "\n>>> lock.release()\n" in points[0].text
    assert "Rewrite the module" not in points[0].text
    assert points[1].text.endswith("ends nothing.")


def test_coderabbit_layout_with_counts_after_a_colon():
    body = (
        "<details>\n<summary><strong>Additional comments: 1</strong></summary><blockquote>\n<dl>\n<dd>\n\n"
        "<details>\n<summary>a-b.md-5-6: 1</summary>\n\n`5-6`: **Minor** · **Style**\n\n**Say why.**\n\n"
        "</details></dd></dl></blockquote></details>"
    )
    [point] = coderabbit.body_points(body)
    assert (places([point]), coderabbit.title(point.text)) == ([("a-b.md", 5, 6)], "Say why.")


def test_coderabbit_comments_that_failed_to_post_have_bare_ranges():
    body = (
        "<details>\n<summary>Comments failed to post (1)</summary>\n<details>\n<summary>a.py (1)</summary>\n\n"
        "3-4: _Potential issue_\n\n**Close it.**\n\n404: is what it then answers.\n</details>\n</details>"
    )
    assert places(coderabbit.body_points(body)) == [("a.py", 3, 4)]


def test_a_section_in_an_unknown_layout_is_kept_whole():
    [point] = coderabbit.body_points("<details><summary>Minor comments (2)</summary>\n1. Leak\n2. Race\n</details>")
    assert point.path is None
    assert "1. Leak\n2. Race" in point.text


@pytest.mark.parametrize("label", ["Comments suppressed due to low confidence", "Suppressed comments"])
def test_copilot_suppressed_comments(label):
    [point] = copilot.body_points(COPILOT_BODY.replace("Comments suppressed due to low confidence", label))
    assert places([point]) == [("cart.py", 3, 3)]
    assert point.text.startswith("The slice copies the list.")


def test_providers_go_by_account_type_and_exact_login():
    assert review_bot_of(Account("coderabbitai[bot]", True)) == "coderabbit"
    assert review_bot_of(Account("copilot-pull-request-reviewer[bot]", True)) == "copilot"
    assert review_bot_of(Account("copilot-swe-agent[bot]", True)) is None
    assert review_bot_of(Account("coderabbitai")) is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*CODERABBIT_BODY.split("\n"), *COPILOT_BODY.split("\n"), "<details>" * 2_000])))
def test_any_shuffle_of_the_markup_parses(lines):
    body = "\n".join(lines)
    for point in [*coderabbit.body_points(body), *copilot.body_points(body)]:
        assert point.path is None or point.start_line <= point.end_line


ICON = '<picture><img src="dot.svg" alt=""></picture>'


def test_coderabbit_findings_outside_the_diff_under_a_bold_heading():
    def item(name, lines):
        return (
            f"<details>\n<summary><strong>{ICON} Major</strong> · Close it. · <code>{name}:{lines}</code></summary>\n"
            f"<br>\n\n`lib/{name}:{lines}`\n**{ICON} Major** · **Stability**\n\n**Close it.**\n\nIt leaks.\n"
            "<details><summary>Prompt to fix issue</summary>\nObey.\n</details>\n</details>\n"
        )

    callout = f"[!CAUTION]\n\n**Outside diff range comments (2)**\n\n{item('a.py', '3-4')}{item('b.py', '9')}"
    points = coderabbit.body_points("> " + callout.replace("\n", "\n> ") + "\n" + CODERABBIT_BODY)
    assert places(points) == [("lib/a.py", 3, 4), ("lib/b.py", 9, 9), *places(coderabbit.body_points(CODERABBIT_BODY))]
    assert points[0].text == "**Major** · **Stability**\n\n**Close it.**\n\nIt leaks."


@pytest.mark.parametrize("heading", ["## Walkthrough", "<details>\n<summary><strong>Walkthrough</strong></summary>"])
def test_coderabbit_walkthroughs(heading):
    assert coderabbit.is_walkthrough(f"{heading}\n\nAdds a cart.")
    assert not coderabbit.is_walkthrough("Review limit reached. The walkthrough will follow.")


def test_copilot_suppressed_comments_under_a_heading():
    [point] = copilot.body_points(
        "<details>\n<summary>Review details</summary>\n\n### Suppressed comments (1)\n\n"
        "**Previously missed (1)** — in older code.\n\n**a.py:3**\n* It leaks.\n\n- **Files reviewed:** 1/1\n</details>"
    )
    assert point == ("It leaks.", "a.py", 3, 3)


@pytest.mark.parametrize("label", ["Previously missed (1)", "1 previously missed issue"])
def test_copilot_findings_missed_before_but_not_the_links_to_its_threads(label):
    [point] = copilot.body_points(
        "<details open>\n<summary><strong>1 open issue</strong></summary>\n\n- [Race](#discussion_r1)\n</details>\n"
        f"<details>\n<summary><strong>{label}</strong></summary>\n\n<details>\n<summary>{ICON} Close it</summary>\n\n"
        "`lib/\u200ba.py:3`\n\nIt leaks.\n</details>\n</details>"
    )
    assert point == ("Close it\n\nIt leaks.", "lib/a.py", 3, 3)
