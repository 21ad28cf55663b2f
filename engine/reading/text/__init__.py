"""Text files: their encoding, their header, and their lines in blocks."""
