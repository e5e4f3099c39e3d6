"""From a scenario to its effect. What makes a total doubtful is asked about on the way."""
