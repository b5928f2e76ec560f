import random

import pytest

from assay.pulls.commands import NAMES, Command, ReviewOptions, find_command, mentions, review_options
from assay.report import safe


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/help", Command("help", "", None)),
        ("\ufeff  /ASK Why?\r\nAnd when?\r\n", Command("ask", "Why?\nAnd when?", None)),
        ("> quoted\n/dismiss: by design", Command("dismiss", "by design", None)),
        ("@Assay[bot], /pause", Command("pause", "", "assay")),
        ("@assay review", Command("review", "", "assay")),
        ("```\n/pause\n```\n/resume", Command("resume", "", None)),
        ("/ask about\n```\nx = 1\n```", Command("ask", "about\n```\nx = 1\n```", None)),
    ],
)
def test_commands_as_people_type_them(body, command):
    assert find_command(body) == command


@pytest.mark.parametrize(
    "body",
    [
        "> /review",
        "~~~\n/review",
        "<!--\n/review\n-->",
        "`/review`",
        "Try /review",
        "/reviews",
        "/help/x",
        "review",
        "@assay help me here",
    ],
)
def test_what_only_looks_like_a_command(body):
    assert find_command(body) is None


def test_mentions_leave_out_code_quotes_addresses_and_teams():
    assert mentions("@Dana. Ask @a.b, not `@x`, me@example.com, @acme/team or https://host/@y\n> @z") == ["dana", "a.b"]


@pytest.mark.parametrize(
    ("argument", "options"),
    [
        ("please", ReviewOptions()),
        ("--focus error handling --max-turns=7", ReviewOptions("error handling", 7)),
        ('--max-turns 7 please --focus="the --force flag"\n--model x', ReviewOptions("the --force flag", 7)),
        ("—focus security", ReviewOptions("security")),
    ],
)
def test_review_options(argument, options):
    assert review_options(argument) == options


@pytest.mark.parametrize("argument", ["--focus", "--max-turns 0", "--max-turns 7x", "--verdict approve"])
def test_other_options_are_refused(argument):
    with pytest.raises(ValueError, match=argument.split()[0]):
        review_options(argument)


@pytest.mark.parametrize("seed", range(5))
def test_nothing_that_assay_posts_or_that_is_quoted_gives_a_command(seed):
    pieces = [*(f"/{name}" for name in NAMES), "@assay", "review", "\n", "\n", "\r\n", " ", "```", "> ", "- ", "<!--"]
    chance, commands = random.Random(seed), 0
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        commands += find_command(text) is not None
        assert find_command(safe.block(text)) is None
        assert find_command("\n".join(f"> {line}" for line in text.splitlines())) is None
    assert commands
