"""Scoring reviews against changes with known defects."""
