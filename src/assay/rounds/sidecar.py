"""The pull request as files: its description, and the `*.review-data.json` beside it."""

from dataclasses import asdict
from typing import Any

from assay.change.secrets import mask
from assay.findings.audit import ReviewBot
from assay.findings.finding import Finding
from assay.forge.bots import review_bot_of
from assay.mentor.files import save
from assay.pulls.discussion import Discussion
from assay.report.plain import one_line
from assay.rounds.artifacts import NAMES, now
from assay.rounds.bot_comments import latest_comments
from assay.rounds.context import RoundContext
from assay.rounds.record import LatestBotComments


def write_sidecar(context: RoundContext) -> None:
    details, discussion, artifacts = context.details, context.discussion, context.artifacts
    source = context.settings.default_review_source
    comments, latest = discussion.comments(source), latest_comments(discussion, source)
    selected = {id for ids in latest.latest_comment_ids.values() for id in ids}
    names = [name for name in latest.provider_review_ids if source in ("all", name)]
    data = {
        "automation": {"managed_by": "assay", "version": 1, "generated_at": now(), "artifact_dir": artifacts.name},
        "pr": {
            **details.pull.model_dump(),
            "title": mask(details.title),
            "author": details.author.login,
            "head_sha": details.head_sha,
            "head_branch": details.head_branch,
            "head_repository": details.head_repository,
        },
        "review_source": source,
        "providers": {name: _bot_data(name, discussion, latest) for name in names},
        "normalized_comments": [comment.model_dump(mode="json") for comment in comments],
        "selected_latest_comments": [
            _row(each) for each in comments if each.audit and each.audit.comment_id in selected
        ],
    }
    artifacts.write(NAMES["review_data_json"], data)
    description = f"# {one_line(details.title)} by {details.author.login}\n\n{details.description}"
    save(artifacts.path("pr.md"), mask(description).replace("\r\n", "\n").rstrip() + "\n")


def _bot_data(name: ReviewBot, discussion: Discussion, latest: LatestBotComments) -> dict[str, Any]:
    review_id, ids = latest.provider_review_ids[name], latest.latest_comment_ids[name]
    reviews = [review for review in discussion.reviews if review_bot_of(review.author) == name]
    rows = [_row(comment) for comment in discussion.comments(name)]
    data = {
        "reviews": [asdict(review) | {"author": review.author.login, "body": mask(review.body)} for review in reviews],
        "comments": rows,
        "latest_review_id": review_id,
        "latest_review_submitted_at": next((review.submitted_at for review in reviews if review.id == review_id), None),
        "latest_comment_ids": ids,
        "latest_comments": [row for row in rows if row["comment_id"] in ids],
    }
    if name == "coderabbit":
        own = (comment for comment in discussion.conversation if review_bot_of(comment.author) == name)
        data["walkthrough_comments"] = [{"id": comment.id, "body": mask(comment.body)} for comment in own]
    return data


def _row(comment: Finding) -> dict[str, Any]:
    assert comment.audit
    facts = comment.audit.model_dump(include={"provider", "review_id", "comment_id", "url"})
    return facts | {"path": comment.path, "line": comment.end_line, "body": comment.body}
