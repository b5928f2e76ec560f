import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assay.report import safe
from assay.report.markers import finding_marker, parse_finding_marker
from assay.report.plain import printable
from tests.support.reviews_for_reports import a_finding

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKER = finding_marker(a_finding(id="forged"))
PIECES = [
    *[
        "`",
        "``",
        "```",
        "````",
        "~~~",
        "```suggestion",
        "\\",
        "*",
        "**",
        "_",
        "|",
        "|-|-|",
        "#",
        "- ",
        "1. ",
        "> ",
        "=",
    ],
    *["\n", "\n\n", "\r", "\r\n", " ", "    ", "\t", "\u00a0", "\x1b[2J", "\x00", "word", "é", "!", "[", "]", "(", ")"],
    *["@", "@octocat", "&#64;octocat", "&lt;", "/review", "/lgtm", "<", "<img src=x>", "<!--", "</details>", MARKER],
    *["![a](https://example.com/a.png)", "[a]: https://example.com", "https://example.com/", "www.example.com"],
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
thorough = settings(max_examples=400)


def tokens(markdown):
    return [each for token in MARKDOWN.parse(markdown) for each in (token, *(token.children or ()))]


def assert_harmless(markdown):
    parsed = tokens(f"{markdown}\n\n# End")
    assert not {token.type for token in parsed} & {"html_block", "html_inline", "image", "table_open"}
    assert [token.type for token in parsed[-4:]] == ["heading_open", "inline", "text", "heading_close"]
    assert not any("suggestion" in token.info for token in parsed if token.type == "fence")
    assert all(token.markup == "autolink" for token in parsed if token.type == "link_open")
    assert not any(re.search(r"@\w", token.content) for token in parsed if token.type == "text")
    assert not re.search(r"^\s*/(review|lgtm)(\s|$)", markdown, re.MULTILINE)
    assert "<!-- assay" not in markdown
    assert parse_finding_marker(markdown) is None
    assert printable(markdown) == markdown


@thorough
@given(hostile)
def test_blocks_are_harmless(text):
    assert_harmless(safe.block(text))


@thorough
@given(hostile)
def test_lines_are_harmless(text):
    assert "\n" not in safe.inline(text)
    assert_harmless(safe.inline(text))


@given(hostile, hostile)
def test_code_is_harmless(text, language):
    assert_harmless(safe.fenced(text, language))
    assert_harmless(safe.code(text))


@thorough
@given(hostile)
def test_a_cell_stays_one_cell(text):
    parsed = tokens(f"| a | b |\n|---|---|\n| {safe.escape_pipes(safe.inline(text))} | last |")
    assert [token.content for token in parsed if token.type == "inline"][3:] == ["last"]
    assert not {token.type for token in parsed} & {"html_inline", "image"}


@given(hostile)
def test_a_code_block_keeps_its_content(text):
    (fence,) = tokens(safe.fenced(text + "x"))
    assert fence.content.replace(safe.JOINER, "") == printable(text) + "x\n"


@pytest.mark.parametrize(
    "text",
    [
        "Call `list[int]` with **care**, as snake_case_name > 3 & x.",
        "Steps:\n\n1. Open `<div>`\n2. Close it\n\n```python\n@property\ndef f(): return a[0] < b\n```",
        "``a ` b`` is code",
    ],
)
def test_ordinary_markdown_is_unchanged(text):
    assert safe.block(text) == text


@pytest.mark.parametrize("text", ["Vec<T> and __init__", r"the pattern \d+\. or a[0](x)", "&amp; ~/a ~/b", "# 1 | 2"])
def test_prose_reads_as_it_was_typed(text):
    assert "".join(token.content for token in tokens(safe.inline(text)) if token.type == "text") == text


def test_bots_are_not_called_from_code():
    assert "@coderabbitai" not in safe.block("`@coderabbitai review`")
    assert "@dependabot" not in safe.fenced("@dependabot merge")


def test_a_suggestion_is_exact_or_refused():
    assert safe.suggestion("a = '```'\n") == "````suggestion\na = '```'\n````"
    assert safe.suggestion("") == "```suggestion\n```"
    assert safe.suggestion("/review") is None
    assert safe.suggestion(MARKER) is None
