"""Files, workbooks and frames, opened as raw rows."""
