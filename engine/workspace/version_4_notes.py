"""The script that lets a workspace of version 4 edit and withdraw notes."""

# An entry that edits or withdraws a note names the entry that first made it.
NOTES = """
    ALTER TABLE journal ADD COLUMN note INTEGER
"""
