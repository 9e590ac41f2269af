"""What callers get back, how it is shown as text, and how it is stored."""
