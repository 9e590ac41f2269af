"""Measures are short formulas over tallies, listed in one table."""
