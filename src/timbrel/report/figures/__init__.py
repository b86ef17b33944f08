"""Functions that draw a figure from tables."""
