"""The descriptors of Essid, Richard and David (2006), a row for each 32 ms frame."""
