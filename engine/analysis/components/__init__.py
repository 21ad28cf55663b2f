"""Principal components, factors and robust covariance."""
