"""A model that keeps learning: each station against the others, at several scales of time.

After the multiscale PCA of Bakshi (1998), made causal. Nothing here rests on a later row, and no
rounding depends on how the rows were cut into batches.
"""
