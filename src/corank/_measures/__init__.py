"""One module a family: its tallies, its formulas and its rows of the table."""
