"""From a pass to verdicts in words. docs/diagnosis.md states each rule, and the rates measured for it."""
