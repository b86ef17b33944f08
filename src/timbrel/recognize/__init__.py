"""Recognition, transcription and audit of sounds, and the training of their models."""
