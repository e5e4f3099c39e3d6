"""Cross-validation beside a plain regression, with a verdict."""
