"""Fit a method under several settings and seeds. Nothing here scores."""
