"""The corank command."""
