"""Measurements of speed and of quality. Run a module with `python -m benchmarks.NAME`."""
