"""Everything that runs outside QGIS, in a process and an environment of its own."""
