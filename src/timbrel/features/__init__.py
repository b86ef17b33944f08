"""Feature extractors, and the cache that the study and the commands share."""
