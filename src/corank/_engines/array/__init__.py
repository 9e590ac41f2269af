"""The pass in plain array code, against the array API standard. Read `job.py` to learn what corank does."""
