"""Scenarios as a QGIS user states them: storing them and working them out on a layer."""
