"""One table judged as a whole: its ranked events and its verdict."""
