"""The rows and stations that define normal."""
