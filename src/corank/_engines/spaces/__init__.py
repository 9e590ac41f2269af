"""Distances, in the forms that both engines use. Only spaces know metrics."""
