"""Changes for tests, read from real repositories."""

from contextlib import ExitStack

import pytest

from assay.change.git import Git
from assay.change.reader import read_change
from assay.change.revisions import open_local


@pytest.fixture
def make_change(repo):
    """`make_change(before, after)` commits both sets of files and returns the change between them."""
    with ExitStack() as stack:

        def make(before, after, message="change", exclude=()):
            base, head = repo.branch(before, after, message)
            return read_change(stack.enter_context(open_local(Git(repo.path), f"{base}..{head}")), exclude)

        yield make
