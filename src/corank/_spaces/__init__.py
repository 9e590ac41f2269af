"""Distances from a block of queries to all points. Nothing outside this package knows about metrics."""
