"""Measures of the whole set, which no pass over independent queries can give: topology and clusters."""
