"""Predict the instrument of each note in a mix, from its partials and the notes around it."""
