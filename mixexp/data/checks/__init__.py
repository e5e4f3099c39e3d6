"""Checks of the data, each of which reports to a Findings."""
