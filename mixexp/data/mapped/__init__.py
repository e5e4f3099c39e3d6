"""Inputs that are worked out from the map."""
