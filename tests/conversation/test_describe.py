"""`assay describe`."""

import random
import re

import pytest

from assay.checks.description.own_block import as_block, with_block, without_block
from assay.conversation.describe import write_description
from assay.forge.connect import connect
from assay.report.description import Insertion, filled_in, inert
from assay.report.safe import JOINER
from tests.support.github import faults
from tests.support.pulls import AFTER, BEFORE, pauses, seeing

__all__ = ["pauses"]

TEMPLATE = """\
## Summary
<!-- What and why? -->

Describe your change.

## Testing

## Checklist
- [ ] I ran the tests
- [ ] I read the guide
"""
WHERE = ".github/PULL_REQUEST_TEMPLATE.md"
DRAFT = "Adds `mean` for carts and `first` for pages."
EDIT = ("PATCH", r"/pulls/\d+$")


@pytest.fixture
def describe(assay):
    def run(*arguments, **answer):
        return assay.answering(lambda task, prompt: answer or {"description": DRAFT}, "describe", *arguments)

    return run


def test_it_drafts_a_local_change_through_the_hand_off(describe, assay, repo):
    repo.branch(BEFORE, AFTER)

    assert describe("-C", repo.path).json["description"] == DRAFT
    assert [task["role"] for task in assay.asked] == ["describer"] and "def mean" in assay.asked[0]["prompt"]
    assert assay("describe", "-C", repo.path, "--model=agent")[:2] == (0, DRAFT + "\n")


def test_a_change_beyond_the_window_is_sampled_with_its_source_first(describe, assay, repo):
    def lines(name):
        return "".join(f"{name}_{number} = {number}\n" for number in range(300))

    repo.branch(BEFORE, {f"docs/{name}.md": lines(name) for name in "abcdefgh"} | {"src/z.py": lines("z")})

    describe("-C", repo.path, "--context-window=8000")

    [prompt] = [task["prompt"] for task in assay.asked]
    shown, _, listed = prompt.partition("The same change also edits")
    assert (
        shown.index("z_0 = 0") < shown.index("z_60")
        and "a_0 = 0" in shown
        and "a_60" not in shown
        and "docs/" in listed
    )
    assert len(prompt) < 3 * 8_000


def test_it_needs_a_model_and_a_change(assay, repo):
    repo.branch(BEFORE, AFTER)

    no_model, no_change = assay("describe", "-C", repo.path), assay("describe", "HEAD..HEAD", "-C", repo.path)

    assert no_model.code == 2 and "needs a model" in no_model.err
    assert no_change.code == 2 and "no changes" in no_change.err


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (WHERE, TEMPLATE),
        ("Pull_Request_Template.txt", "\ufeff" + TEMPLATE.replace("\n", "\r\n")),
        ("docs/pull_request_template.md", TEMPLATE.replace("[ ] I ran", "[x] I ran")),
        (".gitea/pull_request_template.md", "---\nname: Change\nabout: Any\n---\n" + TEMPLATE),
        (".github/PULL_REQUEST_TEMPLATE/only.md", TEMPLATE),
    ],
)
def test_it_fills_the_template_of_the_base_and_ticks_nothing(describe, repo, path, text):
    repo.branch(BEFORE | {path: text}, AFTER | {path: "## From the change itself\n"})
    entries = [
        {"part": 3, "text": DRAFT, "replace": True},
        {"part": 4, "text": "All tests pass. Added unit tests for `mean`.", "replace": True},
        {"part": 6, "text": "- [x] I ran the tests", "replace": True},
    ]

    assert describe("-C", repo.path, entries=entries).json["description"] == (
        f"## Summary\n\n<!-- What and why? -->\n\n{DRAFT}\n\n## Testing\n\n## Checklist\n\n"
        "- [ ] I ran the tests\n- [ ] I read the guide"
    )


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (
            "body:\n- {type: markdown, attributes: {value: Hi}}\n- {type: textarea, attributes: {label: What}}\n"
            "- {type: checkboxes, attributes: {label: Rules, options: [{label: I agree}]}}\n",
            f"### What\n\n{DRAFT}\n\n### Rules\n\n- [ ] I agree",
        ),
        ("body: [", DRAFT),
        ("- 1", DRAFT),
    ],
)
def test_it_follows_a_gitea_form(describe, repo, form, expected):
    repo.branch(BEFORE | {".gitea/pull_request_template.yaml": form}, AFTER)

    assert describe("-C", repo.path).json["description"] == expected


@pytest.mark.parametrize(
    ("sentence", "has_tests", "is_kept"),
    [
        ("Tested locally with a large cart.", True, False),
        ("The existing tests still pass.", True, False),
        ("I verified this in `app.py` by hand.", True, False),
        ("모든 테스트를 통과했습니다.", True, False),
        ("Adds regression tests for it.", False, False),
        ("Adds regression tests for it.", True, True),
        ("No tests were added.", False, True),
        ("The new test passes an empty list to `mean`.", True, True),
        ("Tokens are verified before use.", False, True),
    ],
)
def test_it_claims_only_tests_that_it_can_see(sentence, has_tests, is_kept):
    text = filled_in([], [Insertion(0, f"Adds paging. {sentence}")], has_tests=has_tests)

    assert text == (f"Adds paging. {sentence}" if is_kept else "Adds paging.")


def test_posting_needs_consent(describe, github):
    pull = github.pull(BEFORE, AFTER, body=None)

    shown, refused = describe(pull.url), describe(pull.url, "--post")

    assert (shown.code, refused.code, refused.json["posted"]) == (0, 2, False) and "--yes" in refused.err
    assert not github.writes


@pytest.mark.parametrize("body", [None, " \r\n", TEMPLATE, TEMPLATE.replace("\n", "\r\n").strip()])
def test_it_fills_an_empty_description_or_an_untouched_template(describe, github, body):
    pull = github.pull(BEFORE | {WHERE: TEMPLATE}, AFTER, body=body)

    assert describe(pull.url, "--post", "--yes").json["posted"]
    assert DRAFT in pull.body and pull.body.count("I ran the tests") == 1 and without_block(pull.body) == ""

    describe(pull.url, "--post", "--yes")
    assert len(github.writes) == 1


def test_a_filled_template_stays_and_is_not_repeated(describe, github):
    written = TEMPLATE.replace("[ ] I ran", "[x] I ran")
    pull = github.pull(BEFORE | {WHERE: TEMPLATE}, AFTER, body=written)

    describe(pull.url, "--post", "--yes")

    assert pull.body.startswith(written) and DRAFT in pull.body and pull.body.count("## Checklist") == 1


def test_it_renews_its_block_between_a_persons_words_until_they_edit_it(describe, github):
    pull = github.pull(BEFORE, AFTER, body="Before.")
    describe(pull.url, "--post", "--yes")
    pull.edit(body=f"{pull.body}\n\nAfter.".replace("\n", "\r\n"))
    pull.push({"a.py": "A = 1\n"})

    describe(pull.url, "--post", "--yes", description="The second draft.")
    assert re.fullmatch(r"Before\.\r\n.*The second draft.*\r\nAfter\.", pull.body, re.DOTALL) and DRAFT not in pull.body

    pull.edit(body=(edited := pull.body.replace("second", "best")))
    refused = describe(pull.url, "--post", "--yes")
    assert refused.code == 3 and "somebody has edited" in refused.err and pull.body == edited


def test_what_is_written_while_the_model_works_stays(assay, github):
    pull = github.pull(BEFORE | {WHERE: TEMPLATE}, AFTER, body=TEMPLATE)
    with connect(pull.repo.full_name) as forge:
        details = forge.pull(pull.number)
        pull.edit(body="My own words.")

        assert write_description(forge, details, DRAFT)

    assert pull.body.startswith("My own words.\n\n") and DRAFT in pull.body


@pytest.mark.parametrize(("draft", "is_replaced"), [(TEMPLATE + DRAFT, True), (DRAFT, False)])
def test_an_untouched_template_gives_way_only_to_a_draft_that_keeps_it(github, draft, is_replaced):
    pull = github.pull(BEFORE | {".github/Pull_Request_Template/a.md": TEMPLATE}, AFTER, body=TEMPLATE)
    with connect(pull.repo.full_name) as forge:
        write_description(forge, forge.pull(pull.number), draft)

    assert without_block(pull.body) == ("" if is_replaced else TEMPLATE.strip())


@pytest.mark.parametrize("after", [False, True])
def test_a_fault_around_the_write_leaves_one_block(describe, github, after):
    pull = github.pull(BEFORE, AFTER, body="Mine.")
    github.fail(*EDIT, faults.ServerError(502, after=after))

    assert describe(pull.url, "--post", "--yes").code == 0
    assert pull.body.count(DRAFT) == 1 and len(github.writes) == (1 if after else 2)


def test_a_description_with_no_room_is_left_alone(describe, github):
    pull = github.pull(BEFORE, AFTER, body="word " * 13_000)

    refused = describe(pull.url, "--post", "--yes")

    assert refused.code == 3 and "65,000" in refused.err and not github.writes


def test_its_block_is_not_the_authors_claim_until_it_is_edited(describe, assay, github):
    pull = github.pull(BEFORE, AFTER, body="Adds a mean to the cart.")
    before = assay.answering(seeing(), "review", pull.url).json
    describe(pull.url, "--post", "--yes")

    after = assay.answering(seeing(), "review", pull.url).json
    assert after["id"] == before["id"] and len(after["git_truth"]["claims"]) == 1

    pull.edit(body=pull.body.replace("for pages", "for all pages"))
    claims = assay.answering(seeing(), "review", pull.url).json["git_truth"]["claims"]
    assert any("for all pages" in claim["text"] for claim in claims)


def test_its_block_closes_nothing_and_mentions_nobody(describe, github):
    pull = github.pull(BEFORE | {WHERE: "## What\n\nFixes #1\n\n/cc @acme/team\n"}, AFTER, body=None)
    issues = "Closes #1, **resolves**: acme/shop#1, fixed GH-1 and close https://example.com/acme/shop/issues/1"

    describe(pull.url, "--post", "--yes", description=f"{issues}, @alice. <!-- assay:description end -->")

    assert not re.search(r"(?i)closes?\b|resolves|fixe[sd]|#\d|@\w|^/", pull.body, re.MULTILINE)
    assert without_block(pull.body) == "" and "Fixes #1" in pull.body.replace(JOINER, "")


def test_whatever_surrounds_a_block_survives_its_renewal():
    chance = random.Random(16)
    pieces = [
        "word",
        "\n",
        "\r\n",
        " ",
        "<!--",
        "-->",
        "```",
        "<!-- assay:description end -->",
        "#1",
        "@a",
        "\\1",
        "한",
    ]

    def text(allowed=pieces):
        return "".join(chance.choices(allowed, k=chance.randrange(8)))

    for _ in range(500):
        before, after = (text([piece for piece in pieces if "assay" not in piece]) for _ in range(2))
        old, new = (as_block(inert(text())) for _ in range(2))

        assert with_block(before + old + after, new) == before + new + after
        assert with_block(before + old.replace("\n\n", "\n\nedit ", 1) + after, new) is None
