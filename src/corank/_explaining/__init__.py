"""What makes two groups differ: features, metadata, words and typical rows. `explain.py` puts them together."""
