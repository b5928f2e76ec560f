"""The stages of a review. `pipeline/run.py` puts them in order."""
