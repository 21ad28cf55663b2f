"""The methods, each from a sample of the reference to a chart."""
