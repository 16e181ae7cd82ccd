"""Coppice: vegetation, clearing and regrowth maps for forestry surveyors."""


def classFactory(iface: object) -> object:
    """QGIS's entry point. It imports late, because the backend loads this package without QGIS."""
    from .plugin.main import CoppicePlugin

    return CoppicePlugin(iface)
