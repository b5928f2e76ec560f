import os

import pytest

from tests.support.action import run_step

# Stands in for `python3 -m venv`, and makes a pip that prints what it is asked to install.
PYTHON = """#!/bin/sh
mkdir -p assay/bin && printf '#!/bin/sh\\necho "$@"\\n' > assay/bin/pip && chmod +x assay/bin/pip
"""


@pytest.mark.parametrize(
    ("model", "env", "extras"),
    [
        ("anthropic:x", {}, "[checks]"),
        ("Bedrock:x", {}, "[checks,bedrock]"),
        ("", {"ASSAY_MODEL": "azure:x"}, "[checks,azure]"),
    ],
)
def test_a_clouds_extra_is_installed_only_for_its_route(tmp_path, model, env, extras):
    (tmp_path / "python3").write_text(PYTHON)
    (tmp_path / "python3").chmod(0o755)
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done, _, _ = run_step("Install Assay", tmp_path, inputs={"model": model}, env=env | path)
    assert done.stdout.strip().endswith(extras), done.stderr
