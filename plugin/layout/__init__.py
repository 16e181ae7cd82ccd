"""Lays out the report's content as a QGIS print layout, and prints that as a PDF."""
