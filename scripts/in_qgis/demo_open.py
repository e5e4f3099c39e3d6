"""Run by desktop QGIS once it has opened the demo's project: readies the map tool."""

from qgis.utils import iface, plugins

iface.mapCanvas().zoomToFullExtent()
plugins["spatial_whatif"].desktop.start_tool()
iface.messageBar().pushInfo("Spatial What-If", "Click any area to see its boxplots.")
