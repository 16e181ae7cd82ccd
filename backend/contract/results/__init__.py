"""What each job gives back. Each is a frozen dataclass, which crosses to QGIS as JSON."""
