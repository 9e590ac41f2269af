"""What all else builds on: options, checked input, the plan and the record. It imports nothing else of ours."""
