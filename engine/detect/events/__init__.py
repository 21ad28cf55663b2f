"""Rows that fail a check, merged into one event per fault whatever the batch size."""
