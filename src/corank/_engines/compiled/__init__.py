"""The fast engine. All of Numba is in here."""
