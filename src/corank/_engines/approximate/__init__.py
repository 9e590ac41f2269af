"""Estimates for every point, in about linear time. `job.py` gives the order of the steps."""
