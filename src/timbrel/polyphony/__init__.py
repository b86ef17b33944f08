"""Multiple-pitch estimation, note tracking and the separation of notes from a mix."""
