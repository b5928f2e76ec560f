"""Assay beside PR-Agent and open-code-review, against one loopback model.

    python -m benchmarks.peer_speed --pr-agent PROGRAM --ocr PROGRAM

The model finds nothing, so each tool makes the fewest calls that it can. A peer that is not named is left out.
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.measuring import ASSAY, SyntheticRepository, clean_environment, measure, median
from benchmarks.peers import OpenCodeReview, PrAgent, write_diff
from tests.support.model_server import ModelServer, Say

LATENCIES = (0, 5)


def answer(prompt):
    if "PR-Reviewer" in prompt:
        return PrAgent.EMPTY_ANSWER
    return {"findings": []} if "JSON Schema" in prompt else Say("Done.", calls=[("task_done", {"state": "DONE"})])


def row(name, server, runs, command, env, cwd):
    before = len(server.requests)
    measured = median(measure(command, env, cwd) for _ in range(runs))
    print(f"{name:42}{measured}  {(len(server.requests) - before) / runs:4g} calls", flush=True)
    return measured


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pr-agent", type=PrAgent)
    parser.add_argument("--ocr", type=OpenCodeReview)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    runs, pr_agent, ocr = arguments.runs, arguments.pr_agent, arguments.ocr
    with tempfile.TemporaryDirectory() as scratch, ModelServer(answer) as server:
        home = Path(scratch)
        repository = SyntheticRepository(home / "repository", 1_000)
        small, large = repository.change(1, 4), repository.change(200, 25)
        diff = write_diff(repository.folder, *small.split(".."), home / "change.diff")
        review = (*ASSAY, "review", "--model", "openai:gpt-4o", "--base-url", server.base_url)
        ours = clean_environment(home), repository.folder
        measure((*review, small), *ours)  # The first run creates the database.
        for server.latency in LATENCIES:
            print(f"\nFour changed lines; the model takes {server.latency} s a call")
            fresh = row("Assay", server, runs, (*review, small, "--fresh"), *ours)
            measure((*review, small), *ours)  # A review with `--fresh` is not the same review.
            again = row("Assay, the same review again", server, runs, (*review, small), *ours)
            if ocr:
                command = ocr.command(*small.split(".."))
                row("open-code-review", server, runs, command, ocr.environment(home, server), repository.folder)
            if pr_agent:
                peer = row("PR-Agent", server, runs, pr_agent.command(diff), pr_agent.environment(home, server), home)
                shares = fresh.seconds / peer.seconds, fresh.megabytes / peer.megabytes, again.seconds / peer.seconds
                print("Assay's share of PR-Agent's: time {:.2f}, memory {:.2f}, time again {:.2f}".format(*shares))
        server.latency = 0
        print()
        row("Assay, 5,000 changed lines in 200 files", server, runs, (*review, large, "--fresh"), *ours)
    print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
