"""Baselines: fitting one to a reference, using it, and its file."""
