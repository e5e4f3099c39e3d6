"""The Processing provider, with one file for each algorithm."""
