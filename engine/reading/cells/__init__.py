"""What a single cell says: a number, a time, a status word or a unit."""
