"""Download databases, index their sounds, and find the sounds that share a recording."""
