"""`assay scorecard`."""

from assay.cli.options import Config, TextOrJson, own_settings


def scorecard(*, format: TextOrJson = "text", config: Config = None) -> None:
    """Show how the comments of each bot, person and persona have fared in stored triages and reviews.

    Args:
        format: How to print it.
    """
    from rich.console import Console
    from rich.table import Column, Table

    from assay.cli import output
    from assay.report.plain import one_line
    from assay.store.database import Database
    from assay.store.scorecard import read_scorecard

    with Database(own_settings(config).database_url) as database:
        rows = read_scorecard(database)
    if format == "json":
        output.print_json([row._asdict() for row in rows])
        return
    if not rows:
        print("No comment is stored yet. Run `assay triage PR`.")
        return
    figures = (Column(name, justify="right", no_wrap=True) for name in ("Comments", "Valid", "Duplicates", "Acted on"))
    table = Table(Column("Source", overflow="fold"), Column("Kind", no_wrap=True), *figures, box=None, pad_edge=False)
    for row in rows:
        valid = f"{row.valid / row.rated:.0%} of {row.rated}" if row.rated else "-"
        acted_on = f"{row.acted_on / row.comments:.0%}"
        table.add_row(one_line(row.source), row.kind, str(row.comments), valid, str(row.duplicates), acted_on)
    Console(markup=False, emoji=False, highlight=False).print(table)
