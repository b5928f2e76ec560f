"""The stages that a preset can list. Each module has a function of its own name: `(run, review) -> review`."""
