import json
import os
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from osgeo import gdal
from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from coppice.backend.contract.messages import Message
from coppice.plugin.credentials import redact
from coppice.plugin.resources import SAMPLE
from coppice.plugin.runtime import environment, pins
from coppice.plugin.wording import hectares, say, time_left


@pytest.mark.parametrize(
    "source",
    [
        "/vsicurl/https://me:p@ss-SECRET@example.org/a.tif",
        "https://example.org/a.tif?sv=1&sig=SECRET",
        "/vsicurl?url=https%3A%2F%2Fme%3ASECRET%40example.org%2Fa.tif",
        "type=xyz&url=https://example.org/SECRET/%7Bz%7D.png&zmax=19",
        "crs=EPSG:3857&password=SECRET&username=me",
        "PG: dbname='forest' user='me' password='a SECRET' table=\"ortho\"",
        "/vsis3/bucket/a.tif|credential:AWS_SECRET_ACCESS_KEY=SECRET",
    ],
)
def test_credentials_are_redacted(source):
    assert "SECRET" not in redact(f"Cannot open {source}.")


def test_plain_text_is_not_redacted():
    text = r"Which bands? See C:\Users\me@work\a.tif or https://example.org/a.tif"
    assert redact(text) == text


def test_numbers_read_well():
    assert time_left(7322) == "about 2 h 2 min left"
    assert time_left(0.2) == "about 5 s left"
    assert hectares(0.002) != hectares(0)


def test_messages_name_no_command_line_option():
    text = say(Message("no_resolution", {"name": "a (--b)"}))
    assert text.startswith("a (--b) has")
    assert "--resolution" not in text


class NotFound(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_error(404)


@pytest.fixture
def proxy():
    """Set in QGIS. It notes each request and passes none on."""
    with HTTPServer(("127.0.0.1", 0), NotFound) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        kind, network = QNetworkProxy.ProxyType.HttpProxy, QgsNetworkAccessManager.instance()
        setting = QNetworkProxy(kind, "127.0.0.1", server.server_port, "me", "a@b")
        network.setFallbackProxyAndExcludes(setting, [], ["http://localhost/maps"])
        yield server
        network.setFallbackProxyAndExcludes(QNetworkProxy(), [], [])
        server.shutdown()


def test_the_installer_asks_the_users_index_through_the_proxy(proxy, run_algorithm, monkeypatch):
    index = f"http://127.0.0.1:{proxy.server_port}/simple"
    monkeypatch.setenv("PIP_INDEX_URL", index)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
    assert "could not be installed" in run_algorithm("coppice:install", {}).error
    assert proxy.requests == [f"{index}/uv/"]  # only a proxy is asked for a whole URL


def test_the_backend_gets_the_proxy_but_not_qgis_libraries(proxy, monkeypatch):
    monkeypatch.setenv("PROJ_DATA", "qgis")
    monkeypatch.setenv("PYTHONHOME", "qgis")
    variables = environment.child_variables()
    assert variables["HTTPS_PROXY"] == f"http://me:a%40b@127.0.0.1:{proxy.server_port}"
    assert variables["NO_PROXY"] == "localhost"
    assert not {"PROJ_DATA", "PYTHONHOME"} & set(variables)


def test_the_backend_fetches_no_datum_grid(proxy, run_map, monkeypatch, tmp_path):
    monkeypatch.setenv("PROJ_NETWORK", "ON")
    monkeypatch.setenv("PROJ_NETWORK_ENDPOINT", f"http://127.0.0.1:{proxy.server_port}")
    place = {"outputSRS": "EPSG:26911", "outputBounds": [460e3, 3761e3, 461e3, 3760e3]}
    gdal.Translate(str(tmp_path / "nad83.tif"), str(SAMPLE / "2018-07-01.tif"), **place)
    assert run_map(PRODUCTS=str(tmp_path / "nad83.tif")).summary["layers"]
    assert proxy.requests == []


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (None, "not a whole Coppice offline pack"),
        ({"platform": "win32"}, "another operating system"),
        ({"pins": "old"}, "this version of Coppice"),
        ({}, "not the pinned version"),
    ],
)
def test_a_wrong_pack_installs_nothing(run_algorithm, tmp_path, contents, words):
    right = {"platform": sys.platform, "pins": pins.fingerprint(pins.MAPPING), "pythons": ["3.12"]}
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as pack:
        pack.writestr("wheels/uv-0-py3-none-any.whl", "damaged")
        if contents is not None:
            pack.writestr("pack.json", json.dumps({**right, **contents}))
    assert words in run_algorithm("coppice:install", {"PACK": str(tmp_path / "pack.zip")}).error
    assert environment.managed_python(pins.MAPPING) is None
