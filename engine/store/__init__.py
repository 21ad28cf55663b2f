"""The workspace: one SQLite file with the monitors, their history and their events."""
