"""Following sources, storing what their baselines find, and telling people."""
