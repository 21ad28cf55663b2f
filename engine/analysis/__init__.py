"""Questions about a table or a baseline, beyond scoring it."""
