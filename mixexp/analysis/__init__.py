"""What is computed from posterior draws, written once for every engine."""
