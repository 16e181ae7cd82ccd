"""Everything that runs inside QGIS."""
