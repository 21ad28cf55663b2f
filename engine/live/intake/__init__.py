"""From rows as they came to the rows that a whole file would give, whatever the source."""
