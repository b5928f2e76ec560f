"""Symbols and look-ups in the reviewed trees."""
