"""The quality gate: its limits, the earlier result that it compares with, and the judging."""
