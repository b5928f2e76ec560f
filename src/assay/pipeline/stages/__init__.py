"""The stages of a review. `pipeline/running.py` puts them in order."""
