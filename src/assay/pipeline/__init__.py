"""From a target to a job, through the stages to a review, and on to its pull request."""
