"""Which Python runs each tier of the backend, and the variables that it starts with."""

from __future__ import annotations

import os
from pathlib import Path
from threading import current_thread, main_thread
from urllib.parse import quote, urlsplit

from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsProcessingException, QgsSettings
from qgis.PyQt.QtNetwork import QNetworkProxy

from ...backend.contract import jobs
from ..wording import tr
from .pins import MAPPING, TIERS, TRAINING, fingerprint

PYTHON_VARIABLE = "COPPICE_PYTHON"
PYTHON_SETTING = "coppice/python"
READY = "ready"  # written last, so an interrupted install counts as none

# These would point the backend at QGIS's own Python, GDAL and PROJ.
_QGIS_VARIABLES = (
    *("PYTHON", "PIP_USER", "VIRTUAL_ENV", "CONDA_PREFIX"),
    *("PROJ_LIB", "PROJ_DATA", "GDAL_DATA", "GDAL_DRIVER_PATH", "GEOTIFF_CSV"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_", "QT_"),
)
_proxy: dict[str, str] = {}


def home() -> Path:
    """In the profile and not in the plugin's folder, which QGIS deletes on an upgrade."""
    return Path(QgsApplication.qgisSettingsDirPath()) / "coppice"


def tier_folder(tier: str) -> Path:
    """Named after the pins, so that this version never runs on another version's libraries."""
    return _environments() / f"{tier}-{fingerprint(tier)}"


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def backend_python(tier: str = MAPPING) -> Path | None:
    """The Python that the user chose, else Coppice's own, or None if the tier is not installed."""
    chosen = os.environ.get(PYTHON_VARIABLE) or QgsSettings().value(PYTHON_SETTING, "")
    return Path(chosen) if chosen else managed_python(tier)


def managed_python(tier: str) -> Path | None:
    """The Python of the fullest installed environment that holds this tier."""
    for candidate in _tiers_holding(tier):
        folder = tier_folder(candidate)
        if _is_ready(folder):
            return python_in(folder)
    return None


def needs_upgrade(tier: str) -> bool:
    """Whether the tier is missing only because another version of Coppice installed it."""
    if backend_python(tier) is not None:
        return False
    return any(
        _is_ready(folder)
        for candidate in _tiers_holding(tier)
        for folder in _environments().glob(f"{candidate}-*")
    )


def child_variables() -> dict[str, str]:
    """The environment for the backend and the installer: QGIS's, less its libraries' paths."""
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(_QGIS_VARIABLES)
    }
    # On Windows QGIS names certificates of its own, which would hide the system's and an office's.
    if root := kept.get("OSGEO4W_ROOT"):
        for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            if Path(root) in Path(kept.get(name, "")).parents:
                del kept[name]
    return {**kept, **proxy_variables()}


def proxy_variables() -> dict[str, str]:
    """The proxy in QGIS's options, as pip, uv and GDAL read it."""
    note_proxy()
    return _proxy


def note_proxy() -> None:
    """Remember the proxy. Call it before starting a thread: only the main one may ask QGIS."""
    global _proxy
    if current_thread() is main_thread():
        _proxy = _read_proxy()


def _read_proxy() -> dict[str, str]:
    network = QgsNetworkAccessManager.instance()
    proxy = network.fallbackProxy()
    if not proxy.hostName():
        return {}
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = ""
    if proxy.user():
        login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@"
    url = f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"
    variables = {"http_proxy": url, "https_proxy": url}
    excluded = [urlsplit(prefix).hostname or prefix for prefix in network.noProxyList() if prefix]
    if excluded:
        variables["no_proxy"] = ",".join(excluded)
    upper_case = {name.upper(): value for name, value in variables.items()}
    return {**variables, **upper_case}


def _environments() -> Path:
    return home() / "environments"


def _tiers_holding(tier: str) -> list[str]:
    """This tier and those that include it, fullest first."""
    return list(reversed(TIERS[TIERS.index(tier) :]))


def _is_ready(folder: Path) -> bool:
    return (folder / READY).exists() and python_in(folder).exists()


_NEED_TORCH = (
    jobs.TrainJob,
    jobs.TrainClearingJob,
    jobs.LearnJob,
    jobs.CompareJob,
    jobs.SuggestJob,
    jobs.OutlineJob,
)


def tier_for_clouds(clouds: str) -> str:
    return TRAINING if clouds == "omnicloudmask" else MAPPING


def tier_for(job: jobs.Job) -> str:
    if isinstance(job, jobs.MapJob):
        return tier_for_clouds(job.clouds)
    return TRAINING if isinstance(job, _NEED_TORCH) else MAPPING


def require(tier: str) -> Path:
    """The Python that has this tier. If there is none, the error says how to install it."""
    if (python := backend_python(tier)) is not None:
        return python
    mapping = tr(
        "Coppice's backend is not installed yet. Click Install in the Coppice panel, or run "
        "'Install the backend' (coppice:install)."
    )
    training = tr(
        "Training, its labelling aids and OmniCloudMask need the backend's training tier. Click "
        "Install in the Train tab, or run 'Install the backend' (coppice:install) with that tier."
    )
    advice = mapping if tier == MAPPING else training
    raise QgsProcessingException(f"{upgrade_notice(tier)} {advice}".strip())


def upgrade_notice(tier: str) -> str:
    """Why a tier that used to work is missing after an upgrade. Empty at any other time."""
    if not needs_upgrade(tier):
        return ""
    return tr(
        "This version of Coppice needs different libraries from the previous one. Your "
        "results, labels and models are kept."
    )
