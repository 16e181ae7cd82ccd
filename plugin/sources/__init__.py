"""Turns what QGIS has open into files that the backend can read."""
