"""`assay mcp`."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from assay.cli.options import NO_MODEL_OPTIONS, ModelOptions, RepoPath
from assay.errors import missing_extra


def mcp(
    *,
    repo_path: RepoPath = None,
    allow_post: bool = False,
    allow_fix: bool = False,
    models: ModelOptions = NO_MODEL_OPTIONS,
) -> None:
    """Serve coding agents over MCP, on stdio. Where no model is set, the agent answers the tasks itself.

    Args:
        allow_post: Offer the tool that posts a stored review.
        allow_fix: Offer the tool that edits your files and runs the project's check outside the sandbox.
    """
    if not find_spec("mcp"):
        raise missing_extra("`assay mcp`", "mcp")
    from assay.mcp.server import build_server
    from assay.mcp.tools import Tools
    from assay.settings.load import load_settings

    if "model" not in load_settings(models.overrides()).settings.model_fields_set:
        models = replace(models, model="agent")
    build_server(Tools(repo_path or Path(), models.overrides()), allow_post=allow_post, allow_fix=allow_fix).run()
