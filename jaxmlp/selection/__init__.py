"""Choosing a configuration: the grid, the search, its result, and the run folder that keeps it."""
