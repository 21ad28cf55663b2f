"""What goes with what, in events or in any table of categories."""
