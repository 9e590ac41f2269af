"""The one check of what is taken for the data: other readings of the input, scored on a sample."""
