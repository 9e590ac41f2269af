"""What the pass keeps of each query's ranks: integer sums, which merge exactly, and values of one query."""
