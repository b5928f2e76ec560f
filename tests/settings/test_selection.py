import pytest
from pydantic import ValidationError

from assay.settings.selection import Candidate, Selection, left_out_by

PULL = Candidate("dependabot[bot]", "release/1.2", "Wipe the  cache [Skip Review]", ["Needs Review"], ["docs/a.md"])


@pytest.mark.parametrize(
    ("key", "matching", "others"),
    [
        ("authors", ["Dependabot[bot]", "*[bot]", "@dependabot[bot]"], ["dependabot", "dependabot[", "*[bt]"]),
        ("base_branches", ["release/*", " release/1.2 "], ["release", "release/1?2", "main"]),
        ("labels", ["needs review", "needs*"], ["review"]),
        ("titles", ["[skip review]", "the cache", "wipe"], ["wip", "ache", "[no review]", "."]),
        ("paths", ["docs/", "*.md"], ["src/", "/a.md"]),
    ],
)
def test_each_kind_includes_and_leaves_out(key, matching, others):
    def rule(name, *entries):
        found = left_out_by(Selection.model_validate({name: entries}), PULL)
        return found and found.rule

    for entry in matching:
        assert (rule(key, *others, entry), rule(f"skip_{key}", *others, entry)) == (None, f"skip_{key}")
    assert (rule(key, *others), rule(f"skip_{key}", *others)) == (key, None)


@pytest.mark.parametrize(
    ("paths", "rule"),
    [
        (["src/a.py", "src/a.md"], None),
        (["src/a.md"], "skip_paths"),
        (["src/a.md", "tools/a.py"], "paths"),
        (["tools/.assay.toml"], None),
        ([], None),
    ],
)
def test_one_file_that_counts_is_enough(paths, rule):
    found = left_out_by(Selection(paths=("src/",), skip_paths=("*.md",)), PULL._replace(paths=paths))
    assert (found and found.rule) == rule


def test_leaving_out_wins_and_the_team_s_exemption_comes_first():
    rules = Selection(titles=("absent",), authors=("*",), skip_authors=("nobody", "*[bot]"))
    assert str(left_out_by(rules, PULL)) == "select.skip_authors = *[bot]"


def test_an_empty_entry_is_refused():
    with pytest.raises(ValidationError, match="empty"):
        Selection(skip_titles=(" ",))
