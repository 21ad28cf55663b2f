"""Studies that last: their contents, their uploads, who may reach them, and their export."""
