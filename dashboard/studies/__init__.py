"""Studies on the pages: opening files, the heading, the list, and what is done to a study."""
