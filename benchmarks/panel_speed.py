"""Eight personas against one, with a model that takes 2 s a call. Run: python -m benchmarks.panel_speed"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import ASSAY, SyntheticRepository, clean_environment, measure, median
from tests.support.model_server import ModelServer

EIGHT = "bug-hunter,tests-qa,backend-idiom,security,performance,rest-api,persistence-db,ddd-tactical"
LATENCY = 2
TARGET = 1.3
RUNS = 3


def main():
    with tempfile.TemporaryDirectory() as folder, ModelServer(latency=LATENCY) as server:
        repository = SyntheticRepository(Path(folder, "repository"), 50)
        command = (*ASSAY, "review", repository.change(5, 10), "--preset", "team", "--fresh")
        command += ("--model", "openai:gpt-4o", "--base-url", server.base_url)
        environment = clean_environment(Path(folder, "home"), OPENAI_API_KEY="unused")
        measure((*ASSAY, "list"), environment, repository.folder)  # Creates the database.
        runs = {"bug-hunter": [], EIGHT: []}
        for _ in range(RUNS):
            for roles, measured in runs.items():
                server.requests.clear()
                measured.append(measure((*command, "--roles", roles), environment, repository.folder))
                if len(server.requests) != len(roles.split(",")):
                    sys.exit(f"Expected one call for each of {roles}, got {len(server.requests)}")
    one, eight = map(median, runs.values())
    ratio = eight.seconds / one.seconds
    print(f"one persona     {one}\neight personas  {eight}\nratio {ratio:.2f} (target {TARGET})")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
