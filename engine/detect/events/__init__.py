"""Rows that fail a check, merged into events whatever the batch size."""
