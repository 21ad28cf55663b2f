"""The sources that follow files: one that grows, and a folder."""
