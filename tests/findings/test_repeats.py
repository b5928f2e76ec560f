import pytest

from assay.findings.earlier import EarlierFinding
from assay.findings.finding import Finding
from assay.findings.repeats import find_repeats, relocate

PLACE = {"path": "a.py", "quote": "return None", "start_line": 10, "end_line": 10}
OLD = EarlierFinding(id="old", title="A missing user is hidden", severity="major", **PLACE)
NEW = Finding(id="new", title="Callers crash on this", severity="major", **PLACE)


@pytest.mark.parametrize(
    ("changes", "repeats"),
    [
        ({}, True),
        ({"quote": "if not user:\n    return None", "start_line": 9}, True),
        ({"quote": "if not user:", "start_line": 8, "end_line": 8, "title": "A missing user is masked"}, False),
        ({"quote": "if x:", "start_line": 8, "end_line": 8, "title": OLD.title, "severity": "minor"}, True),
        ({"start_line": 50, "end_line": 50}, False),
        ({"severity": "minor"}, True),
        ({"severity": "critical"}, False),
        ({"severity": "critical", "title": "A missing user is hidden"}, False),
        ({"path": "b.py"}, False),
        ({"rule": "F821", "evidence": "checked"}, False),
        ({"rule": "logic"}, True),
    ],
)
def test_what_counts_as_a_repeat(changes, repeats):
    assert bool(find_repeats([NEW.but(**changes)], [OLD])) == repeats


def test_a_doubt_may_be_raised_again_once_it_is_sure():
    doubt = [OLD.but(disposition="unsure")]
    assert find_repeats([NEW.but(confidence=0.6)], doubt) and not find_repeats([NEW], doubt)


def test_a_second_copy_of_a_checked_line_is_new():
    first, second = (NEW.but(id=str(n), evidence="checked", start_line=n, end_line=n) for n in (12, 40))
    assert list(find_repeats([first, second], [OLD])) == ["12"]


def test_a_finding_follows_its_file_to_a_new_name(make_change):
    moved = relocate(OLD, make_change({"b.py": ""}, {"c.py": "def f():\n    return None\n"}))
    assert (moved.path, moved.start_line) == ("c.py", 2)


def test_a_dismissal_holds_for_the_same_words_unless_they_are_now_critical_or_about_other_code():
    dismissed, again = OLD.but(status="wont_fix", severity="minor"), NEW.but(title=OLD.title)
    assert not find_repeats([again.but(severity="critical")], [dismissed])
    assert find_repeats([again], [dismissed])
    assert not find_repeats([again], [dismissed.but(start_line=None, end_line=None)])
