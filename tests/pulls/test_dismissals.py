import pytest

from assay.pulls.dismissals import is_dismissal


@pytest.mark.parametrize(
    "reply",
    [
        *(
            "wontfix",
            "Won't fix: pages count from one.",
            "WON’T FIX\r\nSee the spec",
            "**False positive**, it is a dummy",
        ),
        *(
            "This is intended.",
            "It's by design because callers check",
            "Intended behaviour - see the docs",
            "Dismiss this",
        ),
        *(
            "Not a bug. Shall I add a comment?",
            "Will not fix (legacy)",
            "오탐입니다.",
            "의도된 동작입니다",
            "수정하지 않겠습니다.",
        ),
    ],
)
def test_a_phrase_that_is_a_clause_of_its_own_dismisses(reply):
    assert is_dismissal(reply)


@pytest.mark.parametrize(
    "reply",
    [
        *("Intended to guard this and forgot. Good catch, will fix", "Intentional or not, it is wrong", "Not a bug?"),
        *(
            "False positives are rare here, so this is real",
            "By design it should have raised",
            "Won't fix itself, on it",
        ),
        *("Dismissed this too quickly", "Intended, but I'll fix it", "Intended, or a slip?", "> wontfix\n\nI disagree"),
        *("Intended-use docs are wrong too", "오탐이 아닙니다", "의도된 것이 아닙니다", "수정하지 않으면 안 됩니다"),
    ],
)
def test_a_phrase_inside_another_statement_does_not(reply):
    assert not is_dismissal(reply)
