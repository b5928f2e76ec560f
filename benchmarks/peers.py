"""How to start the peers against a loopback model, and nothing else."""

import subprocess
from pathlib import Path

from benchmarks.measuring import clean_environment


class PrAgent:
    """PR-Agent 0.49, installed in a virtual environment of its own."""

    EMPTY_ANSWER = "review:\n  key_issues_to_review: []\n  security_concerns: |\n    No\n"

    def __init__(self, program):
        self.program = Path(program)
        self._tokenizers = next(self.program.parents[1].glob("lib/*/site-packages/litellm/*/tokenizers"))

    def command(self, diff_file):
        return (self.program, "--diff-file", diff_file, "review")

    def environment(self, home, server):
        return clean_environment(
            home,
            OPENAI__KEY="unused",
            OPENAI__API_BASE=server.base_url,
            CONFIG__MODEL="gpt-4o",
            CONFIG__FALLBACK_MODELS="[]",
            LITELLM_LOCAL_MODEL_COST_MAP="True",
            TIKTOKEN_CACHE_DIR=str(self._tokenizers),
        )


class OpenCodeReview:
    """open-code-review 1.12."""

    def __init__(self, program):
        self.program = Path(program)

    def command(self, base, head):
        return (self.program, "review", "--from", base, "--to", head, "--format", "json")

    def environment(self, home, server):
        return clean_environment(
            home,
            OCR_NO_UPDATE="1",
            OCR_USE_ANTHROPIC="false",
            OCR_LLM_URL=f"{server.base_url}/chat/completions",
            OCR_LLM_TOKEN="unused",
            OCR_LLM_MODEL="gpt-4o",
        )


def write_diff(repository, base, head, path):
    path.write_bytes(subprocess.run(["git", "diff", f"{base}...{head}"], cwd=repository, capture_output=True).stdout)
    return path
