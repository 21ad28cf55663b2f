"""Gaussian rows with gaps: their moments, their distances, and the stations behind those."""
