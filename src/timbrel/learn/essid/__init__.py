"""The frame classifiers of Essid, Richard and David (ICASSP 2006)."""
