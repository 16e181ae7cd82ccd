"""The real installer and the real uv, on tiny stand-ins for the libraries, from a local index."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from qgis.core import QgsProcessingException, QgsSettings

from coppice.plugin.dock.tab import InstallOffer
from coppice.plugin.installer import graphics, pythons, uv
from coppice.plugin.installer import install as installer
from coppice.plugin.installer.uv import Commands
from coppice.plugin.layers.training import MODELS_SETTING
from coppice.plugin.resources import ROOT
from coppice.plugin.runtime import environment, pins
from coppice.plugin.runtime import environment as tiers
from coppice.plugin.runtime.pins import MAPPING, TIERS, TRAINING

UV = ROOT / ".env/tools/bin/uv"
CUDA = pins.CUDA["linux"]
UPGRADE = "needs different libraries from the previous one"


class Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.is_down |= self.server.drops_at in self.path
        self.send_error(404) if self.server.is_down else super().do_GET()

    def log_message(self, *_):
        pass


class Index:
    def __init__(self, folder, server):
        self.folder, self.server = folder, server

    def pin(self, name, package, files, tag="py3-none-any"):
        stem = f"{package.replace('-', '_')}-1"
        path = self.folder / package / f"{stem}-{tag}.whl"
        path.parent.mkdir(exist_ok=True)
        info = {
            f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n",
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        }
        files = {**files, **info, f"{stem}.dist-info/RECORD": ""}
        files[f"{stem}.dist-info/RECORD"] = "".join(f"{file},,\n" for file in files)
        with zipfile.ZipFile(path, "w") as wheel:
            for file, text in files.items():
                wheel.writestr(file, text)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        pins.pin_file(name).write_text(f"{package}==1 --hash=sha256:{digest}\n")
        return path


def runtime(code):
    return {"onnxruntime/__init__.py": code}


def build_in(python):
    command = [python, "-I", "-c", "import onnxruntime; print(onnxruntime.BUILD)"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.delenv(environment.PYTHON_VARIABLE)
    monkeypatch.setattr(environment, "home", lambda: tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def card(tmp_path, monkeypatch):
    def fit(answer):
        (program := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{answer}'\n")
        program.chmod(0o700)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return fit


@pytest.fixture
def index(tmp_path, monkeypatch, card):
    (folder := tmp_path / "index").mkdir()
    card("No devices were found")
    monkeypatch.setattr(pins, "pin_file", lambda name: tmp_path / f"{name}.txt")
    monkeypatch.setattr(installer, "_IMPORTS", dict.fromkeys(TIERS, "import onnxruntime"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server:
        server.is_down, server.drops_at = False, "nothing"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        index = Index(folder, server)
        for tier in TIERS:
            index.pin(tier, "onnxruntime", runtime("BUILD = 'plain'"))
        index.pin(CUDA, "onnxruntime-gpu", runtime("BUILD = 'cuda'"))
        wheel = index.pin(pins.UV, "uv", {"uv-1.data/scripts/uv": f'#!/bin/sh\nexec "{UV}" "$@"\n'})

        def download_uv(wheels, feedback):  # pip is slow to start, and has tests of its own
            wheels.mkdir(parents=True)
            (wheels / wheel.name).write_bytes(wheel.read_bytes())

        monkeypatch.setattr(installer, "download_uv", download_uv)
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
        yield index
        server.shutdown()


@pytest.fixture
def install(index, run_algorithm):
    return lambda **parameters: run_algorithm("coppice:install", parameters)


@pytest.fixture
def earlier(home):
    """Makes the environment of a tier as another version, with other pins, installed it."""

    def make(tier):
        folder = home / "environments" / f"{tier}-0123abcd"
        (python := environment.python_in(folder)).parent.mkdir(parents=True)
        python.touch()
        (folder / environment.READY).touch()
        return python

    return make


@pytest.fixture
def pack(index, tmp_path):
    contents = {
        "platform": sys.platform,
        "pins": pins.fingerprint(MAPPING),
        "pythons": pins.PYTHONS,
    }
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.writestr("pack.json", json.dumps(contents))
        for wheel in index.folder.glob("*/*.whl"):
            archive.write(wheel, f"wheels/{wheel.name}")
    return str(tmp_path / "pack.zip")


@pytest.mark.parametrize(("wanted", "build"), [(True, "cuda"), (False, "plain")])
def test_an_nvidia_card_gets_cuda_unless_declined(install, card, wanted, build):
    card("581.29, 8.6")
    assert build_in(install(GRAPHICS=wanted).outputs["PYTHON"]) == build


@pytest.mark.parametrize("fault", ["the connection drops", "it does not load"])
def test_a_failed_swap_leaves_the_plain_build(install, index, card, fault):
    card("581.29, 8.6")
    if fault == "the connection drops":
        index.server.drops_at = "onnxruntime_gpu"
    else:
        index.pin(CUDA, "onnxruntime-gpu", runtime("raise ImportError"))
    run = install()
    assert "The CPU will map" in run.log.warnings[0]
    assert build_in(environment.backend_python()) == "plain"


@pytest.mark.parametrize(
    ("system", "answer", "build"),
    [
        ("win32", "581.29, 7.5", "cuda-windows"),
        ("win32", "566.36, 8.6", "directml"),
        ("win32", "581.29, 6.1", "directml"),
        ("linux", "535.183.01, 8.6", None),
        ("darwin", "", None),
    ],
)
def test_cuda_is_only_for_a_card_that_runs_it(monkeypatch, card, log, system, answer, build):
    card(answer)
    monkeypatch.setattr(graphics, "sys", SimpleNamespace(platform=system))
    assert graphics.graphics_build(Commands(log, os.environ)) == build


def test_the_offer_warns_of_an_nvidia_download(card, qtbot):
    card("581.29, 8.6")
    qtbot.addWidget(offer := InstallOffer())
    offer.want(MAPPING)
    assert "over 1 GB" in offer.note.text()


@pytest.mark.parametrize("tier", TIERS)
def test_another_versions_backend_is_never_run_and_the_user_is_told_why(earlier, qtbot, tier):
    qtbot.addWidget(offer := InstallOffer())
    offer.want(tier)
    assert UPGRADE not in offer.note.text()

    earlier(TRAINING)
    offer.want(tier)
    assert UPGRADE in offer.note.text() and not offer.isHidden()
    assert ("offline pack" in offer.note.text()) == (not offer.pack_button.isHidden())
    with pytest.raises(QgsProcessingException, match=f"{UPGRADE}.*coppice:install"):
        tiers.require(tier)


def test_a_tier_that_was_never_installed_is_no_upgrade(earlier):
    earlier(MAPPING)
    assert environment.needs_upgrade(MAPPING) and not environment.needs_upgrade(TRAINING)


@pytest.mark.parametrize("offline", [False, True])
def test_an_upgrade_replaces_the_backend_and_nothing_else(
    install, index, earlier, pack, home, qtbot, offline
):
    old_pythons = [earlier(tier) for tier in TIERS]
    stored = [home / "my model.onnx", home / "environments" / "notes.txt"]
    for path in stored:
        path.write_text("mine")
    QgsSettings().setValue(MODELS_SETTING, models := json.dumps([str(stored[0])]))

    index.server.is_down = True
    assert "could not be installed" in install().error
    assert all(python.exists() for python in old_pythons)  # the other version can still be used
    assert environment.needs_upgrade(MAPPING)

    index.server.is_down = offline
    python = (install(PACK=pack) if offline else install()).outputs["PYTHON"]
    assert python == str(environment.backend_python()) and build_in(python) == "plain"
    assert not any(python.exists() for python in old_pythons)
    assert [path.read_text() for path in stored] == ["mine", "mine"]
    assert QgsSettings().value(MODELS_SETTING) == models
    qtbot.addWidget(offer := InstallOffer())
    offer.want(MAPPING)
    assert offer.isHidden()


def test_an_unsupported_computer_is_told_so(install, index):
    index.pin(MAPPING, "rasterio", {}, tag="py3-none-macosx_14_0_arm64")
    assert "not made for this computer" in install().error


def test_windows_borrows_the_cpp_runtime_then_says_what_it_needs(
    install, index, monkeypatch, tmp_path
):
    index.pin(MAPPING, "onnxruntime", runtime("raise ImportError('DLL load failed')"))
    monkeypatch.setattr(installer, "sys", SimpleNamespace(platform="win32"))
    assert "Visual C++" in (error := install().error) and "DLL load failed" in error

    (folder := tmp_path / "environment/Lib/site-packages").mkdir(parents=True)
    for name in ("msvcp140.dll", "msvcp140_1.dll", "gdal.dll"):
        (tmp_path / name).touch()
    monkeypatch.setattr(pythons, "sys", SimpleNamespace(executable=tmp_path / "qgis-bin.exe"))
    assert pythons.copy_visual_cpp(folder.parents[1])
    searched = []
    monkeypatch.setattr(os, "add_dll_directory", searched.append, raising=False)
    monkeypatch.setattr(sys, "prefix", str(folder.parents[1]))
    exec((folder / "visual_cpp.pth").read_text())
    assert sorted(os.listdir(*searched)) == ["msvcp140.dll", "msvcp140_1.dll"]  # noqa: PTH208


def test_an_intel_qgis_on_apple_silicon_fetches_the_native_uv(monkeypatch, log, tmp_path):
    kernel = "Darwin Kernel Version 24.1.0: root:xnu-11215.41.3~2/RELEASE_ARM64_T8103"
    rosetta = SimpleNamespace(machine=lambda: "x86_64", version=lambda: kernel)
    monkeypatch.setattr(pythons, "platform", rosetta)
    calls = []
    monkeypatch.setattr(Commands, "call", lambda _, *command, **__: calls.append(command) or "")
    uv.download_uv(tmp_path, log)
    assert "macosx_11_0_arm64" in calls[-1]
    assert len(pythons.python_choices(pins.PYTHONS)) == 2  # and not QGIS's own


def test_only_the_certificates_that_qgis_names_are_dropped(monkeypatch):
    monkeypatch.setenv("OSGEO4W_ROOT", "/QGIS")
    monkeypatch.setenv("SSL_CERT_FILE", "/QGIS/bin/curl-ca-bundle.crt")
    monkeypatch.setenv("SSL_CERT_DIR", "/office")
    variables = environment.child_variables()
    assert "SSL_CERT_FILE" not in variables and variables["SSL_CERT_DIR"] == "/office"
