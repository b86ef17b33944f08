"""Signal processing that several packages share."""
