"""Estimates that outliers do not move."""
