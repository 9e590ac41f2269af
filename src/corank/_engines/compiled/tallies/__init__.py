"""Kernels that stand in for the array code of some tallies."""
