"""Finding the time of each row, and putting the rows in its order."""
