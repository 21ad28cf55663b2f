"""What each column is, and raw rows read accordingly."""
