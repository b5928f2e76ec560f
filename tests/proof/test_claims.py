import pytest

from assay.change.tree import MemoryTree
from assay.findings.finding import Claim, Finding
from assay.proof.claims import check_claim, claim_of

FILES = {
    "util.py": "def used(): ...\ndef looping(): looping()\ndef tested(): ...\ndef twin(): ...\n"
    "def main(): return used() + other.used() + hinted()\nlate()\ndef late(): ...\n"
    "if TYPE_CHECKING:\n    def hinted(): ...\ndef shared(): ...\n",
    "app.py": "from util import shared\ndef twin(): ...\ntry: twin() + shared() + main()\nexcept Oops: pass\n",
    "tests/test_util.py": "from util import tested\ntested()\n",
}


def look(title, line, path="util.py", **more):
    tree = MemoryTree({name: text.encode() for name, text in FILES.items()})
    finding = Finding(**{"path": path, "start_line": line, "title": title, "quote": tree.lines(path)[line - 1], **more})
    return check_claim(finding, claim_of(finding), tree)


@pytest.mark.parametrize(
    ("title", "line", "reason"),
    [
        ("`used` is never called", 1, "`used` is called at util.py:5."),
        ("Unused function `shared()`.", 10, "`shared` is called at app.py:3."),
        ("`used` is not defined", 5, "`used` is defined at util.py:1."),
    ],
)
def test_a_plainly_false_claim_is_dropped(title, line, reason):
    finding = look(title, line)
    assert (finding.dropped_by, finding.reason) == ("lookup", reason)


@pytest.mark.parametrize(
    ("title", "line", "path", "found"),
    [
        ("`looping` is unused", 2, "util.py", "0 line(s)"),
        ("`tested` is unused", 3, "util.py", "tests/test_util.py:2"),
        ("`twin` is unused", 4, "util.py", "app.py:3"),
        ("`late` is undefined", 6, "util.py", "util.py:7"),
        ("`hinted` is undefined", 5, "util.py", "util.py:9"),
        ("`other.used` does not exist", 5, "util.py", "util.py:1"),
        ("`main` is never defined", 3, "app.py", "util.py:5"),
        ("No caller handles `Oops`", 5, "util.py", "app.py:4"),
    ],
)
def test_anything_less_is_left_to_the_judge(title, line, path, found):
    finding = look(title, line, path)
    assert finding.is_live and found in finding.lookup


def test_a_stated_claim_needs_no_wording():
    assert look("Remove this", 1, claim=Claim(kind="unused", symbol="used")).dropped_by == "lookup"


@pytest.mark.parametrize("title", ["`close` is never called on errors", "The result of `used` is unused"])
def test_a_narrower_statement_is_not_a_claim(title):
    assert claim_of(Finding(title=title)) is None
