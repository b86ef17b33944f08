"""Protocols that split examples, and grades of the predictions."""
