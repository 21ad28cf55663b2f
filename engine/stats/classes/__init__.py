"""Rows in classes, with labels or without."""
