"""Layers that only QGIS can read, from a server on the loopback address and from files."""

import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsRasterRange,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsSettings,
)
from qgis.PyQt.QtCore import QBuffer
from qgis.PyQt.QtGui import QColor, QImage, QPainter

from coppice.plugin.processing.preview import MOST_PIXELS
from coppice.plugin.processing.scheduler import SCHEDULER_SETTING
from coppice.plugin.sources.layers import LayerCopy
from coppice.plugin.sources.render import plan_grid, render

KEY = "s3cret-key"
WORLD = 2 * math.pi * 6_378_137
# In Web Mercator at 60 degrees north, where its metres are half a metre of ground.
X, Y = 1_669_800, 8_399_738
VIEW = QgsReferencedRectangle(
    QgsRectangle(X - 200, Y - 200, X + 200, Y + 200), QgsCoordinateReferenceSystem("EPSG:3857")
)
WEST, EAST = (30, 90, 40), (200, 180, 150)
CAPABILITIES = """<WMT_MS_Capabilities version="1.1.1" xmlns:xlink="http://www.w3.org/1999/xlink">
<Capability><Request><GetMap><Format>image/png</Format><DCPType><HTTP><Get>
<OnlineResource xlink:href="{url}/wms?"/></Get></HTTP></DCPType></GetMap></Request>
<Layer><Name>ortho</Name><SRS>EPSG:3857</SRS>
<LatLonBoundingBox minx="10" miny="55" maxx="20" maxy="65"/></Layer>
</Capability></WMT_MS_Capabilities>"""


def picture(left, right, width, height):
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(QColor(*EAST))
    edge = min(width, max(0, round((X - left) / (right - left) * width)))
    painter = QPainter(image)
    painter.fillRect(0, 0, edge, height, QColor(*WEST))
    painter.end()
    buffer = QBuffer()
    image.save(buffer, "PNG")
    return bytes(buffer.data())


class Imagery(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        address = urlsplit(self.path)
        query = {name.upper(): value for name, value in parse_qsl(address.query)}
        kind = "image/png"
        if address.path.startswith("/xyz"):
            zoom, column = map(int, address.path.split("/")[2:4])
            left = (column / 2**zoom - 0.5) * WORLD
            body = picture(left, left + WORLD / 2**zoom, 256, 256)
        elif query.get("REQUEST") == "GetMap":
            left, _, right, _ = map(float, query["BBOX"].split(","))
            body = picture(left, right, int(query["WIDTH"]), int(query["HEIGHT"]))
        elif query.get("REQUEST") == "GetCapabilities":
            body, kind = CAPABILITIES.format(url=self.server.url).encode(), "text/xml"
        else:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Imagery) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def web(server, add_raster):
    def add(kind):
        tiles = quote(f"{server.url}/{kind}/{{z}}/{{x}}/{{y}}.png?apikey={KEY}", safe=":/")
        source = f"type=xyz&url={tiles}&zmax=20&zmin=0"
        if kind == "wms":
            source = f"crs=EPSG:3857&format=image/png&layers=ortho&styles&url={server.url}/wms"
        return add_raster(f"{source}&username=me&password={KEY}", "Ortho 2021", "wms")

    return add


@pytest.fixture
def copy(project, log, tmp_path):
    def copy(layer, limits):
        layer, context = LayerCopy.of(layer), project.transformContext()
        grid = plan_grid(layer, limits, 0.5, 0, context)
        render(layer, grid, tmp_path / "copy.tif", context, log)
        return gdal.Open(str(tmp_path / "copy.tif"))

    return copy


@pytest.mark.parametrize("kind", ["xyz", "wms"])
def test_a_picture_is_copied_as_rgba_in_true_metres(web, copy, kind):
    copied = copy(web(kind), [VIEW])
    pixels = copied.ReadAsArray()
    assert copied.GetSpatialRef().GetAuthorityCode(None) == "32633"
    assert copied.GetGeoTransform()[1] == pytest.approx(0.5)
    assert pixels.shape == pytest.approx((4, 400, 400), abs=3)
    assert tuple(pixels[:, 200, 190]) == (*WEST, 255)
    assert tuple(pixels[:, 200, 210]) == (*EAST, 255)


@pytest.mark.parametrize("kind", ["xyz", "wms"])
def test_a_preview_fetches_only_the_middle(web, kind, tab, finish, qgis_canvas, monkeypatch):
    monkeypatch.setitem(MOST_PIXELS, "picture", 200 * 200)
    tab.form.images.tick_only([web(kind)])
    qgis_canvas.setDestinationCrs(VIEW.crs())
    qgis_canvas.setExtent(VIEW.scaled(1000))
    tab.run_preview()
    finish()
    assert "middle of the view" in tab.runner.status.text()
    mask = gdal.Open(str(min(tab.preview.folder.glob("vegetation*.tif"))))
    assert (mask.RasterXSize, mask.RasterYSize) == pytest.approx((200, 200), abs=4)


def test_a_cluster_gets_its_copies_in_the_output(web, run_map, sent_maps, tmp_path):
    QgsSettings().setValue(SCHEDULER_SETTING, "tcp://cluster.invalid:8786")
    assert run_map(IMAGES=[web("xyz")], EXTENT=VIEW, OUTPUT=str(tmp_path / "out")).summary
    assert sent_maps[0].images[0].source.startswith(str(tmp_path / "out"))
    assert not list((tmp_path / "out").glob(".*"))


def test_a_web_layer_is_labelled_and_trained_on(web, train_tab, mouse, qtbot, qgis_canvas, project):
    def finished():
        qtbot.waitUntil(lambda: train_tab.runner.task is None, timeout=300_000)
        return not train_tab.runner.status.text()

    view, form = VIEW.buffered(-100), train_tab.form
    qgis_canvas.setLayers([web("xyz")])
    qgis_canvas.setDestinationCrs(VIEW.crs())
    qgis_canvas.setExtent(view)
    form.bar.outline.click()
    labels = form.labels.shared.layer()
    mouse.click(X - 50, Y)
    qtbot.waitUntil(lambda: "Outlining" not in form.bar.note.text(), timeout=300_000)
    (west,) = labels.getFeatures()
    assert west.geometry().boundingBox().xMaximum() == pytest.approx(X, abs=5)
    form.bar.outline.click()
    form.bar.buttons["other"].click()
    mouse.trace(QgsRectangle(X + 10, Y - 90, X + 90, Y + 90))

    form.method.setCurrentIndex(form.method.findData("quick"))
    train_tab.run()
    assert finished(), train_tab.runner.status.text()
    train_tab.show_features()
    assert finished(), train_tab.runner.status.text()
    (features,) = project.mapLayersByName("Feature maps")
    assert (
        qgis_canvas.mapSettings()
        .layerExtentToOutputExtent(features, features.extent())
        .intersects(view)
    )


def test_a_web_layer_is_mapped_from_the_dock(web, tab, finish, qgis_canvas):
    tab.form.images.tick_only([web("xyz")])
    qgis_canvas.setDestinationCrs(VIEW.crs())
    qgis_canvas.setExtent(VIEW)
    tab.form.area.choice.setCurrentText("Map view")
    tab.run()
    finish()
    assert "aerial" in tab.totals.heading.text(), tab.runner.status.text()
    assert all(KEY.encode() not in file.read_bytes() for file in tab.totals.folder.iterdir())


def test_web_hectares_are_ground_hectares(web, run_map):
    summary = run_map(IMAGES=[web("wms")], EXTENT=VIEW).summary
    assert summary["area_hectares"] == pytest.approx(4, rel=0.02)
    assert summary["images"][0]["date"] == "2021"


def test_the_whole_world_is_refused_before_any_download(web, run_map, server):
    assert "megapixels" in run_map(IMAGES=[web("xyz")]).error
    assert not any(path.startswith("/xyz/1") for path in server.requests)


def test_a_server_with_no_tiles_is_not_reported_as_bare_ground(web, run_map):
    run = run_map(IMAGES=[web("missing")], EXTENT=VIEW)
    assert "Ortho 2021 sent no imagery" in run.error
    assert KEY not in run.error


def test_processing_logs_no_credentials(web, project, pair):
    layer, context = web("xyz"), QgsProcessingContext()
    context.setProject(project)
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("coppice:map")
    for value in (layer, layer.id(), layer.source()):
        parameters = {"IMAGES": [pair[0], value], "PRODUCTS": f"https://me:{KEY}@example.org/a.tif"}
        written = algorithm.asPythonCommand(parameters, context)
        if hasattr(algorithm, "asMap"):
            written += f"{algorithm.asMap(parameters, context)}"
            written += f"{algorithm.asQgisProcessCommand(parameters, context)}"
        written += f"{algorithm.preprocessParameters(parameters)['IMAGES']}"
        assert KEY not in written
        assert pair[0].source() in written


def test_data_keeps_its_values_bands_and_nodata(pair, copy):
    source = gdal.Open(pair[0].source())
    original = source.ReadAsArray()
    pair[0].dataProvider().setUserNoDataValue(4, [QgsRasterRange(0, 3000)])
    assert LayerCopy.of(pair[0]).image is None  # the backend takes one value, not a range
    copied = copy(pair[0], [])
    assert copied.GetGeoTransform() == pytest.approx(source.GetGeoTransform())
    assert np.array_equal(copied.ReadAsArray()[:3], original[:3])
    assert np.array_equal(
        copied.GetRasterBand(4).GetMaskBand().ReadAsArray() > 0, original[3] > 3000
    )
    assert copied.GetRasterBand(4).GetDescription() == "B08"


def test_a_format_that_rasterio_lacks_gives_the_same_hectares(pair, add_raster, run_map, tmp_path):
    formats = {"JPEGXL": "jxl", "HDF4Image": "hdf", "KEA": "kea"}
    driver = next(name for name in formats if gdal.GetDriverByName(name))
    path = str(tmp_path / f"2018-07-01.{formats[driver]}")
    gdal.Translate(path, pair[0].source(), format=driver)
    layer = add_raster(path)
    layer.setCrs(pair[0].crs())
    copied = run_map(IMAGES=[layer], BANDS="blue,green,red,nir,scl")
    direct = run_map(IMAGES=pair[:1])
    assert copied.summary["layers"][0]["hectares"] == pytest.approx(
        direct.outputs["VEGETATION_HECTARES"], rel=0.01
    )
