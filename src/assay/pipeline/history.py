"""What Assay has already said on a pull request."""

from assay.change.git import Git
from assay.forge.protocol import Forge, PullDetails
from assay.pipeline.job import Job


def with_history(job: Job, forge: Forge, details: PullDetails, git: Git | None) -> Job:
    return job
