"""Order whole rows, or the part that a small k needs, and turn orders into ranks."""
