"""Classifiers of known faults: fitting, comparing, applying and saving them."""
