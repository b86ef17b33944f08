"""Named descriptors of a sound, each with a unit and a formula. See docs/descriptors.md."""
