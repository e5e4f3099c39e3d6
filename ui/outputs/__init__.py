"""Where a run's outputs really go, what they may replace, and the writer that puts them there."""
