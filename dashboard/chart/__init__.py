"""The Control chart page."""
