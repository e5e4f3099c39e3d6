"""What the Makefile runs. Only `in_qgis` needs more than the standard library."""
