"""`assay doctor`."""

from pathlib import Path

from assay.cli.options import NO_MODEL_OPTIONS, ModelOptions, RepoPath


def doctor(*, repo_path: RepoPath = None, models: ModelOptions = NO_MODEL_OPTIONS) -> int:
    """Say what works on this machine, and how to mend what does not. It calls no model and no forge."""
    from assay.pipeline.doctor import examine

    symptoms = list(examine(repo_path or Path(), models.overrides()))
    for symptom in symptoms:
        print(f"{symptom.state:5}  {symptom.subject:10}  {symptom.detail}")
    return 2 if any(symptom.state == "error" for symptom in symptoms) else 0
