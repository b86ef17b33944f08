"""Starter data: notes from public sample banks, with solos and ensembles rendered from them."""
