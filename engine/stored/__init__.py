"""What is kept on disk: records, their versioned JSON formats, and files written whole."""
