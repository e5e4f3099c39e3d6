"""A table becomes checked, encoded, scaled arrays. Nothing else in the package does this."""
