"""The sources that query a database."""
