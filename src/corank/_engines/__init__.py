"""Turn a plan into tallies. Nothing else ranks."""
