"""Which clouds' credentials an agent program may inherit: only those that it is set up to use itself."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

_AWS, _GOOGLE, _AZURE = ("AWS_",), ("GOOGLE_", "CLOUDSDK_"), ("AZURE_", "IDENTITY_HEADER", "MSI_SECRET")
_ALL = (*_AWS, *_GOOGLE, *_AZURE, "OPENROUTER_")
_CLAUDE_SWITCHES = {
    "CLAUDE_CODE_USE_BEDROCK": _AWS,
    "CLAUDE_CODE_USE_MANTLE": _AWS,
    "CLAUDE_CODE_USE_VERTEX": _GOOGLE,
    "CLAUDE_CODE_USE_FOUNDRY": _AZURE,
}


def unneeded_cloud_variables(program: str, codex_arguments: Sequence[str]) -> set[str]:
    """`codex_arguments` pass on its provider, which names the variables that it reads."""
    provider = " ".join(codex_arguments)
    if program == "claude":
        env = os.environ | _claude_settings_env()
        switched_on = (name for name in _CLAUDE_SWITCHES if str(env.get(name, "")).lower() not in ("", "0", "false"))
        needed = tuple(prefix for name in switched_on for prefix in _CLAUDE_SWITCHES[name])
    else:
        needed = _AWS if "bedrock" in provider else ()
    clouds = (name for name in os.environ if name.upper().startswith(_ALL))
    return {name for name in clouds if not name.upper().startswith(needed) and f'"{name}"' not in provider}


def _claude_settings_env() -> dict[str, str]:
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
    try:
        return dict(json.loads(path.read_bytes())["env"])
    except (OSError, ValueError, LookupError, TypeError):  # A faulty file is for `claude` to report.
        return {}
