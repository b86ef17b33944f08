"""Augmentation: rooms, noise, phrases, ensembles and synthetic sources."""
