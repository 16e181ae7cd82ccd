import math

import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
)

SQUARE = "((100 100, 500 100, 500 500, 100 500, 100 100))"  # metres from the sample's corner
SMALL = "((600 600, 800 600, 800 800, 600 800, 600 600))"
INSIDE = "((200 200, 400 200, 400 400, 200 400, 200 200))"


@pytest.fixture
def polygons(project, pair):
    def make(*shapes, kind="Polygon", crs=None):
        corner = pair[0].extent()
        layer = QgsVectorLayer(f"{kind}?field=n:integer", "stands", "memory")
        layer.setCrs(pair[0].crs() if crs is None else crs)
        for number, shape in enumerate(shapes):
            geometry = QgsGeometry.fromWkt(shape)
            geometry.translate(corner.xMinimum(), corner.yMinimum())
            if crs is not None and crs.isValid():
                geometry.transform(QgsCoordinateTransform(pair[0].crs(), crs, project))
            feature = QgsFeature(layer.fields())
            feature.setGeometry(geometry)
            feature["n"] = number
            assert layer.dataProvider().addFeature(feature)
        return project.addMapLayer(layer)

    return make


@pytest.fixture
def mapped(run_map, pair):
    return lambda area: run_map(IMAGES=pair[:1], AREA=area).summary["area_hectares"]


@pytest.mark.parametrize(
    ("kind", "shape", "hectares"),
    [
        ("Polygon", "Polygon((100 100, 500 500, 500 100, 100 500, 100 100))", 8),
        ("MultiPolygon", f"MultiPolygon({SQUARE}, {SMALL})", 20),
        ("MultiPolygon", f"MultiPolygon({SQUARE}, {INSIDE})", 16),
        ("PolygonZ", "PolygonZ((100 100 1, 500 100 2, 500 500 3, 100 500 4, 100 100 1))", 16),
        ("CurvePolygon", "CurvePolygon(CircularString(300 500, 700 500, 300 500))", 4 * math.pi),
    ],
    ids=["bow tie", "multi-part", "overlapping parts", "Z", "curved"],
)
def test_geometry(polygons, mapped, kind, shape, hectares):
    assert mapped(polygons(shape, kind=kind)) == pytest.approx(hectares, rel=0.06)


@pytest.mark.parametrize("crs", ["EPSG:4326", ""], ids=["degrees", "none"])
def test_crs(polygons, mapped, crs):
    layer = polygons(f"Polygon{SQUARE}", crs=QgsCoordinateReferenceSystem(crs))
    assert mapped(layer) == pytest.approx(16, rel=0.02)


def test_no_crs_over_a_product(polygons, run_map, pair):
    layer = polygons(f"Polygon{SQUARE}", crs=QgsCoordinateReferenceSystem())
    summary = run_map(PRODUCTS=pair[0].source(), AREA=layer).summary
    assert summary["area_hectares"] == pytest.approx(16, rel=0.02)


def test_filter_and_selection(polygons, mapped, run_map, pair):
    layer = polygons(f"Polygon{SQUARE}", f"Polygon{SMALL}")
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    assert "no polygons" in run_map(IMAGES=pair, AREA=selected).error
    layer.selectByExpression("n = 1")
    assert mapped(selected) == pytest.approx(4, rel=0.02)
    layer.setSubsetString("n = 0")
    assert mapped(layer) == pytest.approx(16, rel=0.02)


def test_area_and_extent_together_are_refused(polygons, run_map, pair):
    run = run_map(IMAGES=pair, AREA=polygons(f"Polygon{SQUARE}"), EXTENT=pair[0].extent())
    assert "not both" in run.error
