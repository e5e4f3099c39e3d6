"""Cross-validation beside ordinary least squares, with a verdict."""
