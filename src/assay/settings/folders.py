"""Where the user's settings and data live."""

import os
from pathlib import Path

import platformdirs


def config_folder() -> Path:
    return _home() or platformdirs.user_config_path("assay")


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path("assay")


def made_data_folder() -> Path:
    """Created if need be, for its owner's eyes only."""
    data_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    return data_folder()


def user_settings_file() -> Path:
    return config_folder() / "config.toml"


def imported_settings_file() -> Path:
    """Written by `assay import`. The user's own file wins over it."""
    return config_folder() / "imported.toml"


def _home() -> Path | None:
    home = os.environ.get("ASSAY_HOME")
    return Path(home).expanduser().absolute() if home else None
