import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.findings.finding import Finding, with_ids
from assay.findings.placement import ground
from assay.findings.quotes import find_quote

FILLER = "".join(f"filler_{number} = 0\n" for number in range(20))
BEFORE = f"def first(items):\n    return total\n{FILLER}def second(items):\n    check(items)\n    return 0\n"
AFTER = f"def first(items):\n    return total\n{FILLER}def second(items):\n    total = sum(items) / len(items)\n    return total\n"  # noqa: E501


@pytest.fixture
def place(make_change):
    change = make_change({"a.py": BEFORE, "caller.py": "second([])\n"}, {"a.py": AFTER, "yarn.lock": "locked\n"})
    return lambda quote, path="a.py", **more: ground(Finding(path=path, quote=quote, title="t", **more), change)


@pytest.mark.parametrize(
    ("quote", "lines"),
    [
        ("total = sum(items) / len(items)", (24, 24)),
        ("total=sum(items)/len(items)\r\n\treturn total", (24, 25)),
        ("+    total = sum(items) / len(items)\n+    return total", (24, 25)),
        ("24 +    total = sum(items) / len(items)", (24, 24)),
        ("-    check(items)\n+    total = sum(items) / len(items)", (24, 24)),
        ("```python\nlen(items)\n```", (24, 24)),
        ("def second(items):\n    ...\n    return total", (23, 25)),
        ("return total", (25, 25)),
    ],
)
def test_lines_come_from_the_quote_not_the_hint(place, quote, lines):
    finding = place(quote, start_line=999)
    assert (finding.start_line, finding.end_line, finding.side, finding.in_diff) == (*lines, "RIGHT", True)


def test_a_hint_chooses_between_equal_lines(place):
    assert place("return total", start_line=2).start_line == 2


def test_removed_lines_are_on_the_left(place):
    finding = place("check(items)")
    assert (finding.side, finding.start_line, finding.in_diff) == ("LEFT", 24, True)


def test_unchanged_code_is_kept_outside_the_diff(place):
    finding = place("second([])", path="./caller.py")
    assert (finding.disposition, finding.location, finding.in_diff) == ("shown", "caller.py:1", False)


@pytest.mark.parametrize(
    ("path", "quote"),
    [
        ("a.py", "invented()"),
        ("b.py", "return total"),
        ("yarn.lock", "locked"),
        (None, "median()"),
        ("a.py", "total = max(items) - min(items)"),
    ],
)
def test_invented_locations_are_dropped(place, path, quote):
    finding = place(quote, path=path, start_line=24)
    assert (finding.disposition, finding.dropped_by, finding.start_line) == ("dropped", "grounding", None)


@pytest.fixture
def place_in_shop(make_change):
    shared = "def total(items):\n    return sum(item.price for item in items)\n"
    rates = "LOW_RATE_PERCENT = 10\nTOP_RATE_PERCENT = 40\nRATE_FOR_BAND_A = 7\nRATE_FOR_BAND_B = 7\n"
    change = make_change({}, {"shop/cart/util.py": shared + "CART = 1\n", "shop/tax/util.py": shared + rates})
    return lambda path, quote, **more: ground(Finding(path=path, quote=quote, title="t", **more), change)


@pytest.mark.parametrize(
    "path",
    [
        *("/tmp/work/head/shop/tax/util.py", "C:\\work\\shop\\tax\\util.py", "tax/util.py", "util.py", None),
        *("src/shop/tax/util.py", "app/tax/util.py", "b/shop/tax/util.py", "shop/tax/util.py:3", "Shop/Tax/Util.py"),
    ],
)
def test_a_path_that_is_written_otherwise_is_placed(place_in_shop, path):
    assert place_in_shop(path, "LOW_RATE_PERCENT = 10").location == "shop/tax/util.py:3"


@pytest.mark.parametrize(
    ("quote", "location"),
    [
        ("return sum(item.price for item in item_s)", "shop/tax/util.py:2"),
        ("sum(item.prize for item in items)", "shop/tax/util.py:2"),
        ("def total(item):\n    return sum(item.price for item in items)", "shop/tax/util.py:1-2"),
        ("TOP_RATE_PERCENT = 41", "shop/tax/util.py:4"),
    ],
)
def test_a_slip_in_the_quote_is_placed_on_the_real_code_without_its_suggestion(place_in_shop, quote, location):
    finding = place_in_shop("shop/tax/util.py", quote, suggestion="pass")
    assert (finding.location, finding.suggestion, finding.quote == quote) == (location, None, False)


@pytest.mark.parametrize(("path", "quote"), [("util.py", "def total(items):"), ("tax/util.py", "RATE_FOR_BAND_C = 7")])
def test_an_ambiguous_place_is_not_guessed(place_in_shop, path, quote):
    finding = place_in_shop(path, quote, severity="major")
    assert (finding.start_line, finding.is_unaccounted) == (None, True)


def test_a_suggestion_for_part_of_a_line_becomes_the_whole_line(place):
    whole = "    total = sum(items) / max(len(items), 1)"
    assert place("len(items)", suggestion="max(len(items), 1)").suggestion == whole
    assert place("len(items)", suggestion=whole).suggestion == whole


@given(st.lists(st.text("ab +-.1\t", max_size=8), min_size=1, max_size=12), st.data())
def test_any_run_of_real_lines_is_found_where_it_stands(lines, data):
    lines = [f"x{line}" for line in lines]
    start = data.draw(st.integers(1, len(lines)))
    end = data.draw(st.integers(start, len(lines)))
    found = find_quote("\n".join(lines[start - 1 : end]), dict(enumerate(lines, 1)))
    assert (start, end, True, False) in found


def test_an_id_survives_moving_and_rewording_and_is_unique():
    first = Finding(path="a.py", start_line=3, quote="x = 1", title="One way")
    second = first.but(start_line=30, quote="    x = 1", title="Another way")
    assert with_ids([first])[0].id == with_ids([second])[0].id
    assert len({finding.id for finding in with_ids([*with_ids([first]), second, second])}) == 3
