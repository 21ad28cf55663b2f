"""The ways of fitting a chart to a sample of reference rows."""
