"""`assay list`."""

from typing import Annotated

from cyclopts import Parameter, validators

from assay.cli.options import Config, RepoPath, TextOrJson, own_settings


def list_(
    *,
    repo_path: Annotated[RepoPath, Parameter(help="List only the reviews of this repository.")] = None,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=100_000))] = 20,
    format: TextOrJson = "text",
    config: Config = None,
) -> None:
    """List stored reviews, newest first.

    Args:
        limit: How many to list.
        format: How to print them.
    """
    from assay.change.git import Git
    from assay.cli import output
    from assay.store.database import Database
    from assay.store.reviews import list_reviews

    with Database(own_settings(config).database_url) as database:
        reviews = list_reviews(database, checkout=repo_path and Git.discover(repo_path).folder, limit=limit)
    if format == "json":
        fields = {"id", "created_at", "verdict", "coverage", "target", "preset", "model"}
        output.print_json([r.model_dump(mode="json", include=fields) | {"shown": len(r.shown)} for r in reviews])
        return
    if not reviews:
        print("No review is stored yet. Run `assay review`.")
    for review in reviews:
        subject = "".join(filter(str.isprintable, f"{review.target.label[:48]}  {review.target.title[:60]}"))
        print(
            f"{review.id}  {review.created_at.astimezone():%Y-%m-%d %H:%M}  {review.verdict:15}  "
            f"{review.coverage.status:11}  {len(review.shown):2} shown  {subject}"
        )
