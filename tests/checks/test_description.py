from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.change.model import Change, Commit, FileChange, Intent
from assay.change.tree import MemoryTree
from assay.checks.description.compare_files import compare_files
from assay.checks.description.parse import read_document, split_off_bots, statements
from assay.checks.description.tickets import derive_ticket, other_tickets

CARD, INDEX, API = "src/ui/Card.tsx", "src/ui/index.ts", "src/api/index.ts"
TREE = MemoryTree(dict.fromkeys([CARD, INDEX, API, "src/old.py", "README.md", "docs/a b.md"], b""))
CHANGE = Change(TREE, TREE, "a", "b", tuple(FileChange(path, path, "modified") for path in (CARD, INDEX, API)))


def compared(description):
    truth = compare_files(description, CHANGE)
    return list(truth.undocumented), list(truth.phantom)


@pytest.mark.parametrize(
    "description",
    [
        f"- `{CARD}`: new\n- `{INDEX}`\n- `src/gone.py` (new)",
        f"1. {CARD} - the card\n2. **{INDEX}**: exports\n3. ./src/gone.py",
        f"- [x] Added `{CARD}` and `{INDEX}`\n- [x] Updated [src/gone.py](https://example.invalid/x)",
        f"| Component | File |\n|---|---|\n| Card | `{CARD}` |\n| - | {INDEX} |\n| Gone | `src/gone.py` (new) |",
        "```\nsrc/\n├── ui/\n│   ├── Card.tsx  # new\n│   └── index.ts\n├── old.py (unchanged)\n└── gone.py\n```",
        "src\n├── ui\n│   ├── Card.tsx\n│   └── index.ts\n└── gone.py",
        "```text\nsrc/\n  ui/\n    Card.tsx\n    index.ts\n  gone.py\n```",
        f"```\nM {CARD}\nM {INDEX}\nA src/gone.py\n```",
        "- `src/`\n  - `ui/`\n    - Card.tsx\n    - index.ts\n  - `gone.py`",
        "- `src/ui/`\n- src\\gone.py",
        "- src/ui/*\n- src/gone.py",
        "What I touched:\nCard.tsx\nui/index.ts\nsrc/gone.py",
        "Changed files: Card.tsx, ui/index.ts, src/gone.py",
        f"## 변경 사항\n\n- 수정: `{CARD}`\n- `src/gone.py` 추가\n\n{INDEX}를 정리했습니다.",
    ],
)
def test_every_way_of_listing_files(description):
    assert compared(description) == ([API], ["src/gone.py"])


@pytest.mark.parametrize(
    "aside",
    [
        "It works like `src/old.py`, see https://example.invalid/a/b.py and README.md.",
        "- Node.js 20.1.0 is needed\n- v1.2.3\n- example.com/docs/page.html\n- `/api/users/`\n- and/or",
        "- `console.log` is gone\n- `res.json()` is awaited\n- `@scope/pkg`",
        "```python\nsetup.py\n```\n\n```\npytest tests/test_x.py\ncat src/old.py\n```",
        '```\nTraceback:\n  File "src/old.py", line 3\nsrc/old.py:3: error: no\n```',
        "## How to test\n\n- `tests/test_x.py`\n\n## Related\n\n- src/old.py",
        "<!--\n- path/to/file.py\n-->",
        "- Faster than before\n- Follows the rule in `src/old.py`\n- Update README.md later",
        "- `src/old.py` is unchanged",
        "* Update README.md\n\n* Update README.md",
        "The types were wrong. They\nnow follow those in\n`src/old.py` and\n`README.md`.",
    ],
)
def test_a_mention_is_no_phantom_and_no_list(aside):
    assert not compare_files(aside, CHANGE).lists_files
    assert compared(f"Files: {CARD}, {INDEX}, {API}\n\n{aside}") == ([], [])


def test_an_unchanged_file_or_folder_is_a_phantom():
    assert compared("- src/\n- README.md\n- `docs/a b.md`\n- docs/") == ([], ["README.md", "docs/a b.md", "docs/"])


def test_a_renamed_file_goes_by_either_name():
    change = replace(CHANGE, files=(FileChange(CARD, "src/Old.tsx", "renamed"),))
    truth = compare_files(f"- `src/Old.tsx` → `{CARD}`", change)
    assert truth.lists_files and not truth.undocumented and not truth.phantom


@given(st.lists(st.sampled_from([*"`|*-#\n []{}(),!\\", "src/", "a.py", "├── ", "```", "...", "<!--", "## Files\n"])))
def test_any_description_is_compared(pieces):
    description = read_document("".join(pieces)).description
    truth = compare_files(description, CHANGE)
    assert set(truth.undocumented) <= set(CHANGE.by_path) and not set(truth.phantom) & set(CHANGE.by_path)
    assert all(statements(description))


@pytest.mark.parametrize(
    ("heading", "title", "author"),
    [
        ("# [ACME-5] Sort by date by mina-k", "[ACME-5] Sort by date", "mina-k"),
        ("# Sort by date", "Sort by date", None),
        ("# Sort by @Mina", "Sort", "Mina"),
        ("# [ACME-5] Sort by ../../x", "[ACME-5] Sort by ../../x", None),
    ],
)
def test_the_header(heading, title, author):
    assert read_document(f"\n{heading}\r\n\r\nText")[:3] == (title, author, "Text")


def test_the_bots_sections_are_split_off():
    own, sections = split_off_bots(
        "Mine.\n<!-- This is an auto-generated comment: release notes by coderabbit.ai -->\n## Summary by CodeRabbit\n"
        "- x\n<!-- end of auto-generated comment: release notes by coderabbit.ai -->\nMine too.\n\n"
        "## Summary by GitHub Copilot\n### Details\ny\n## Add Copilot support\n"
        "# Comment | by CodeRabbit bot | 2026-01-02\n## Walkthrough\nz"
    )
    assert own == "Mine.\nMine too.\n\n## Add Copilot support"
    assert len(sections) == 3


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Some background here.\n## ✨ Features\n- Adds retry\n## Changes\n- Tidies the code", ["Adds retry"]),
        ("Uploads now retry twice.\n\nFixes #12\n\n## Test plan\n- Ran the suite", ["Uploads now retry twice."]),
        ("- [x] Adds retry\n- [ ] Adds backoff\n- `src/a.py`\n\n<!-- Describe your change here -->", ["Adds retry"]),
        ("WIP", []),
        (
            "## Features\n- Adds retry\n## Changes\n- `a.py`: waits twice\n- Tidies the code\n\n"
            "| Name | How | What |\n|-|-|-|\n| CardFooter | New | Has buttons |\n"
            "| `b.py` | New | |\n| Cold start | 3 s | 2 s |",
            ["Adds retry", "`a.py`: waits twice", "CardFooter | New | Has buttons"],
        ),
    ],
)
def test_statements(description, expected):
    assert statements(description) == expected


@pytest.mark.parametrize(
    ("title", "branch", "ticket"),
    [
        ("[ACME-5] Follows ACME-4", "ACME-6/x", "ACME-5"),
        ("Read UTF-8", "ACME-595/split-card", "ACME-595"),
        ("UTF-8 support", "fix-2", None),
        ("", "ACME-1-and-ACME-2", None),
        ("", "mina/acme-7-card", "ACME-7"),
    ],
)
def test_the_ticket(title, branch, ticket):
    commits = (Commit("a", "", "[ACME-7] Card"),)
    assert derive_ticket(replace(CHANGE, intent=Intent(title), branch=branch, commits=commits)) == ticket


@pytest.mark.parametrize(
    ("message", "other"),
    [
        *((message, "ACME-50") for message in ("[ACME-50] x", "acme-50 x", "feat(ACME-50): x", "✨ fix: [ACME-50] x")),
        ("OPS-1: x", "OPS-1"),
        *((message, None) for message in ("[acme-5] x", "x", "GPT-4 is it", "SHA-256: x", "[OPS-1][ACME-5] x")),
        ("Revert part of ACME-50", None),
    ],
)
def test_scope_follows_commit_prefixes(message, other):
    change = replace(CHANGE, commits=(Commit("a", "", message, (CARD, API)), Commit("b", "", "Tidy", (CARD,))))
    assert other_tickets(change, "ACME-5") == ({API: other} if other else {})
    assert other_tickets(change, None) == {}
