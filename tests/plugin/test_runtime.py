import json
import sys
import zipfile

import pytest
from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from coppice.plugin.credentials import redact
from coppice.plugin.runtime import environment, pins
from coppice.plugin.wording import hectares, time_left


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


def test_the_backend_gets_the_proxy_but_not_qgis_libraries(monkeypatch):
    monkeypatch.setenv("PROJ_DATA", "qgis")
    monkeypatch.setenv("PYTHONHOME", "qgis")
    network = QgsNetworkAccessManager.instance()
    proxy = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", 3128, "me", "a@b")
    network.setFallbackProxyAndExcludes(proxy, [], ["http://localhost/maps"])
    try:
        variables = environment.child_variables()
    finally:
        network.setFallbackProxyAndExcludes(QNetworkProxy(), [], [])
    assert variables["HTTPS_PROXY"] == "http://me:a%40b@127.0.0.1:3128"
    assert variables["NO_PROXY"] == "localhost"
    assert not {"PROJ_DATA", "PYTHONHOME"} & set(variables)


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
