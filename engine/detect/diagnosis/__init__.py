"""Which stations are wrong, and what they should have read."""
