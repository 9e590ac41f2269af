"""The one way from a call to its result. Each stage takes the value that the one before returns.

    Request.check(...) -> Request -> plan -> Work -> run -> Collected -> read_out -> Analysis

A function that wants one number plans fewer tallies, and takes the same way.
"""
