"""The finding, its filters and the verdict. Nothing here does I/O."""
