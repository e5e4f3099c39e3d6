"""Run by desktop QGIS once it has opened the demo's project: readies the map tool."""

from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface, plugins

iface.mainWindow().showMaximized()
iface.mainWindow().findChild(QDockWidget, "Browser").hide()
QTimer.singleShot(500, iface.mapCanvas().zoomToFullExtent)  # once the window has its size
plugins["spatial_whatif"].desktop.start_tool()
iface.messageBar().pushInfo("Spatial What-If", "Click any area to see its boxplots.")
