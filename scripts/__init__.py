"""What noxfile.py runs to get QGIS, and to build, install and show the plugin."""
