"""Input is checked and converted here, once. Nothing behind this package checks it again."""
