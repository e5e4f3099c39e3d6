"""Scripts that run in QGIS's Python, where the plugin is `spatial_whatif`."""
