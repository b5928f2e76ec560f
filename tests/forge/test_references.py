import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.errors import UsageError
from assay.forge.references import Reference, parse_reference, parse_remote

PUBLIC = Reference(7, "acme/shop", "https://github.com")


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("https://github.com/acme/shop/pull/7", PUBLIC),
        (" HTTPS://www.GitHub.com/acme/shop/pull/7/files?w=1#diff-1\n", PUBLIC),
        ("github.com/acme/shop/pull/7/", PUBLIC),
        ("http://git.example:8080/acme/.github/pull/7", Reference(7, "acme/.github", "http://git.example:8080")),
        ("acme/shop.js#7", Reference(7, "acme/shop.js")),
        ("#7", Reference(7)),
        ("7", Reference(7)),
        *((text, None) for text in ("main..feature", "origin/main", "0", "٣", "a/..#7", "../a#7", "1234567890")),
    ],
)
def test_references(text, reference):
    assert parse_reference(text) == reference


@pytest.mark.parametrize("text", ["https://github.com/acme/shop/issues/7", "https://u:secret@github.com/a/b/pull/7"])
def test_another_address_is_refused_without_being_repeated(text):
    with pytest.raises(UsageError) as raised:
        parse_reference(text)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://user:token@github.com/acme/shop.git/", "https://github.com"),
        ("git@github.com:acme/shop.git", "https://github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop", "https://github.com"),
        ("git@github.com-work:acme/shop.git", None),
        ("work:acme/shop", None),
        ("/srv/git/acme/shop.git", None),
    ],
)
def test_remotes(url, origin):
    assert parse_remote(url) == (origin, "acme/shop")


@given(
    st.lists(st.sampled_from(["https://", "a", ".", "..", "/", "#", "7", "/pull/", ":", "[", "?", "@"])).map("".join)
)
def test_a_repository_is_always_two_plain_path_segments(text):
    names = [(parse_remote(text) or (None, None))[1]]
    with contextlib.suppress(UsageError):
        names.append((parse_reference(text) or Reference(1)).repository)
    for owner, name in (name.split("/") for name in names if name):
        assert {owner, name}.isdisjoint({"", ".", ".."}) and not set(owner + name) & set("?#@:")
