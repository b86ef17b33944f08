"""Experiments on notes beyond the main protocols: descriptors, controls, leaks and outliers."""
