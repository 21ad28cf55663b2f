"""Rows in time order: forecasts, smoothing, changes, and fits that hold rows out."""
