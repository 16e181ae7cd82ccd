"""Run by QGIS as it starts under `make run`."""

from qgis.utils import plugins

plugins["coppice"].dock.setUserVisible(True)
plugins["coppice"].dock.map_tab.form.load_sample()
