"""Principal components and factors."""
