"""The public functions. They check a call, make its plan, have an engine run it, and wrap the record."""
