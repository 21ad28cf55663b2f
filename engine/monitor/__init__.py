"""From a table to a baseline, and from a baseline to scores, events and diagnoses."""
