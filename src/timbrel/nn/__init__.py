"""Neural networks without a framework."""
