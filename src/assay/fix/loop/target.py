"""Fixes are made in the checkout, so only what is checked out can be reviewed for them."""

from dataclasses import replace

from assay.change.git import Git
from assay.change.revisions import split_range
from assay.errors import UsageError
from assay.pipeline.request import Request

NOT_THE_CHECKOUT = (
    "--fix edits your files, so it reviews them as they are: this branch and its uncommitted work. "
    "Check out the code, and name what to compare it with in --base."
)


def of_the_checkout(git: Git, request: Request) -> Request:
    """A commit or a range that ends at HEAD becomes a base, so that later reviews take in the uncommitted fixes."""
    if request.staged or request.needs_pull:
        raise UsageError(f"--staged, --post and --dry-run do not go with --fix. {NOT_THE_CHECKOUT}")
    request = replace(request, folder=git.folder, overrides=request.overrides.plus(prove=True))
    if not request.target:
        return request
    target = str(request.target)
    base, tip = split_range(target) or (git.commit(f"{target}^"), target)
    if request.base_branch or not base or not git.commit(tip) or git.commit(tip) != git.commit("HEAD"):
        raise UsageError(NOT_THE_CHECKOUT)
    return replace(request, target=None, base_branch=base)
