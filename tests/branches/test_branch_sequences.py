"""Random sequences of edits, commits, reviews and dismissals, against a model that never repeats itself."""

import os
import random

import pytest

from tests.support.branches import edited, statuses

NAMES = {"alpha": ("a.txt", 10), "bravo": ("a.txt", 30), "delta": ("b.txt", 10), "omega": ("b.txt", 50)}
FLAGS = [(), (), (), ("--fresh",), ("--path", "a.txt"), ("--path", "b.txt"), ("--staged",), ("--no-judge",)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEQUENCES", "3"))))
def test_a_defect_stands_exactly_until_it_is_fixed_or_dismissed(author, repo, seed):
    chance, present, dismissed, ids = random.Random(seed), {"alpha"}, set(), {}

    def write():
        for path in ("a.txt", "b.txt"):
            own = {name: line for name, (file, line) in NAMES.items() if file == path}
            lines = {f"at{line}": f"BUG {name}" if name in present else f"fine {line}" for name, line in own.items()}
            repo.write({path: edited(**lines)})

    def review(*flags):
        result = author.review(*flags)
        ids.update({each["title"]: each["id"] for each in result["findings"] if each["disposition"] == "shown"})
        standing = {title for title, status in statuses(result).items() if status in ("new", "open")}
        if "--path" in flags:
            assert result["verdict"] != "approve"
        elif "--staged" not in flags:
            assert standing == present - dismissed
            assert (result["verdict"] == "approve", author.code) == (not standing, int(bool(standing)))
        return result

    write()
    for step in [*chance.choices(["edit", "commit", "amend", "review", "dismiss", "static"], [5, 1, 1, 5, 2, 1], k=20)]:
        if step == "edit":
            present ^= {chance.choice(sorted(NAMES))}
            write()
        elif step == "commit":
            repo.commit({})
        elif step == "amend":
            repo.git("commit", "-qa", "--amend", "--allow-empty", "-m", "amended")
        elif step == "review":
            review(*chance.choice(FLAGS))
        elif step == "static":
            author.run("review")
        elif ids:
            name = chance.choice(sorted(ids))
            flags = ["--undo"] if name in dismissed else ["--reason", "It is meant."]
            if author.run("dismiss", ids[name], *flags).code == 0:
                dismissed ^= {name}
    last, again = review(), review()
    assert (author.calls, again["id"], statuses(again)) == (0, last["id"], statuses(last))
