"""The experiments on solos."""
