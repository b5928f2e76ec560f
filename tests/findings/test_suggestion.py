"""Reading a suggestion for part of a line, and telling code from what only looks like it."""

import pytest

from assay.findings.finding import Finding
from assay.findings.quotes import find_quote
from assay.findings.suggestion import whole_line_suggestion
from assay.findings.suggestion_flaws import find_flaw

EXPIRED = "    return time.time() > user.expiry"
MEAN = "    mean = total / len(items)"
GUARDED = "    mean = total / max(len(items), 1)"


def read(lines, quote, suggestion):
    found = find_quote(quote, dict(enumerate(lines.split("\n"), 1)))[0]
    return whole_line_suggestion(Finding(title="", quote=quote, suggestion=suggestion), lines, found)


@pytest.mark.parametrize(
    ("lines", "quote", "suggestion", "result"),
    [
        (
            EXPIRED,
            "user.expiry",
            "(user.expiry or time.time())",
            "    return time.time() > (user.expiry or time.time())",
        ),
        (MEAN, "len( items )", "max(len(items), 1)", GUARDED),
        (MEAN, "24 + len(items)", "max(len(items), 1)", GUARDED),
        (MEAN, "```py\nlen(items)\n```", "```py\nmax(len(items), 1)\n```", GUARDED),
        ("print(len(items))", "len(items)", "max(len(items), 1)", "print(max(len(items), 1))"),
        ("  a, b)", "a, b", "  a, f(b)", "  a, f(b))"),
        ("  f(x),", "f(x)", "  f(x, y)", "  f(x, y),"),
        ("run(x)  # Twice.", "run(x)", "run(y)", "run(y)  # Twice."),
        ("if i > 0:", "i", "j", "if j > 0:"),
        ("x = f(a,\n      b) + 1", "f(a,\nb)", "g(a,\n      c)", "x = g(a,\n      c) + 1"),
    ],
)
def test_a_replacement_for_the_quoted_part_keeps_the_rest(lines, quote, suggestion, result):
    assert read(lines, quote, suggestion) == result


@pytest.mark.parametrize(
    ("lines", "quote", "suggestion"),
    [
        (MEAN, "len(items)", GUARDED),
        (MEAN, "len(items)", f"    if not items:\n        return 0\n{MEAN}"),
        (EXPIRED, "user.expiry", "return bool(user.expiry) and time.time() > user.expiry"),
        ("area = size * size", "size", "area = size * height"),
        ("if (a == b) {", "a == b", "if (a === b) {"),
    ],
)
def test_a_replacement_for_the_whole_line_is_taken_as_it_is(lines, quote, suggestion):
    assert read(lines, quote, suggestion) == suggestion


@pytest.mark.parametrize(
    ("lines", "quote", "suggestion"),
    [
        ("area = size * size", "size", "height"),
        ("if a and b > c:", "b > c", "a and b >= c"),
        ("x = f(a)", "f(a)", "y = g(a)"),
        ("var x = f();", "f()", "g();"),
        (MEAN, "len(items)", "    raise Empty(items)"),
        (MEAN, "len(items)", "check(items)\nlen(items)"),
        ("send(a, b)", "a", "c  # Not a."),
        ("send(items)", "item", "thing"),
        ("if (a == b) {", "a == b", "while (a === b) {"),
    ],
)
def test_nothing_is_offered_where_the_meaning_is_unclear(lines, quote, suggestion):
    assert read(lines, quote, suggestion) is None


@pytest.mark.parametrize(
    ("new", "flaw"),
    [
        ("Add a guard for the empty list", "prose"),
        ("  check for nil before dividing", "prose"),
        ("Use `items.size.nonzero?`", "prose"),
        ("Don't divide when there's nothing", "prose"),
        ("This crashes on empty input.", "prose"),
        ("Return zero when empty", "prose"),
        ("  mean = total / Add a guard", "prose"),
        ("Like so:\n```ruby\nmean = 0\n```", "prose"),
        ("`mean = 0`", "prose"),
        ("Remove", "prose"),
        ("needs a size check", "prose"),
        ("Enable checks", "prose"),
        ("  raise when size is zero", "prose"),
        ("should be >= 1", "prose"),
        ("raise an error if empty", "prose"),
        ("TODO: guard", "prose"),
        ("  # Guard against zero.", "prose"),
        ("빈 목록을 먼저 확인하세요", "prose"),
        ("  return 0 if items.empty?\n  // ... rest unchanged", "placeholder"),
        ("  return 0 if items.empty?\n  # rest of the method stays the same", "placeholder"),
        ("  return 0 if items.empty?\n  /* existing code */", "placeholder"),
        ("  return 0 if items.empty?\n  ...", "placeholder"),
        ("  if (items) { ... }", "placeholder"),
        ("-  mean = total / items.size\n+  mean = 0", "diff"),
        ("12 +   mean = 0", "diff"),
        ('  mean = "caf\\xe9"', "escape"),
        ("  [items.size, 1].max", "fragment"),
    ],
)
def test_what_is_not_code_is_refused(new, flaw):
    assert find_flaw("mean.rb", "  mean = total / items.size", new) == flaw


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.md", "`x`", "Add a guard for the empty list:\n```py\nx\n```"),
        ("notes.txt", "teh list", "Use the list"),
        ("a.py", "# Teh sum.", "# Add the items up."),
        ("a.py", "x = 1", "# Use the default here.\nx = 2  # It should be even."),
        ("a.py", "x = 1", "# x = 1"),
        ("a.py", "x = 1", ""),
        ("a.py", "    f(x)", "    return None"),
        ("a.py", "import os.path", "from os import path"),
        ("Dockerfile", "USER root", "USER app"),
        ("a.py", "def f():", 'def f():\n    """Add the items.\n\n    ```\n    f()\n    ```\n    """'),
        ("a.py", "return None", "raise ValueError('Check the list')"),
        ("a.py", "items = items.sort()", "items.sort()"),
        ("a.py", "items = sorted(items)", "items.sort()"),
        ("a.py", 'MAGIC = b"GIF"', 'MAGIC = b"\\xff\\xd8"'),
        ("a.js", "f(a)", "f({ ...a }, [\n  ...b,\n])"),
        ("a.js", "throw x", "throw new Error(`Use the ${x}`)"),
        ("A.java", "var x;", "String name = this.name;"),
        ("A.java", " * Sums.", " * Add the items up."),
        ("a.rb", '"app"', "'app'"),
        ("a.py", '"""Sums.', '"""Add the items up.'),
        ("a.rs", "use a;", "use std::fmt;"),
        ("a.sql", "select 1", "select a from b where c is not null"),
        ("a.sh", "make", "echo Building the project\nmake all"),
        ("a.yml", "- name: Test", "- name: Run the tests"),
        ("a.html", "<p>Hi</p>", "<p>Enter the name</p>"),
        ("a.html", "  Enter name", "  Enter the name"),
    ],
)
def test_code_and_prose_in_its_proper_place_pass(path, old, new):
    assert find_flaw(path, old, new) is None


@pytest.mark.parametrize("opening", ['def f(x):\n    """Sums.\n', "/* Sums.\n"])
def test_prose_passes_inside_a_long_comment(opening):
    arguments = "a", "    x: list", "    x: all of the items"
    assert (find_flaw(*arguments), find_flaw(*arguments, opening)) == ("prose", None)
