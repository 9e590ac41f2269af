"""Run a block function over blocks of queries, on threads or on Dask. Nothing here knows what it computes."""
