"""Deterministic checks, one module each."""
