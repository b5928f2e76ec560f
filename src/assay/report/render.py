"""A review as Markdown, JSON or SARIF."""

import json
from typing import Literal

from assay.findings.review import Review
from assay.report.sarif import sarif_log
from assay.report.template_names import local_template

Format = Literal["markdown", "json", "sarif"]


def render(review: Review, format: Format, *, everything: bool = False) -> str:
    """Ends with a newline. `everything` adds the dropped and merged findings to Markdown; JSON always has them."""
    if format == "json":
        return review.model_dump_json(indent=2) + "\n"
    if format == "sarif":
        return json.dumps(sarif_log(review), indent=2) + "\n"
    from assay.report.markdown import render_template

    return render_template(local_template(review), review, everything=everything)
