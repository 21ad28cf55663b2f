"""The Live monitor page."""
