"""Assay: a pull-request reviewer that says only what it can back up."""

__version__ = "0.1.0"
