"""A local branch's memory of its reviews."""
