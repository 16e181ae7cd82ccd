import cv2
import pyogrio
import pytest
import rasterio
import shapely

from coppice.backend.contract.jobs import FeaturesJob, Image, OutlineJob, SuggestJob


def test_suggested_tiles_differ_and_lie_on_the_image(scene, finish, tmp_path):
    result = finish(SuggestJob((Image(scene),), str(tmp_path / "tiles.gpkg"), count=5))
    _, _, wkb, (rank, cluster, share) = pyogrio.raw.read(result["path"])
    assert (rank.tolist(), len(set(cluster)), len(set(wkb))) == ([1, 2, 3, 4, 5], 5, 5)
    assert share.sum() == pytest.approx(1, abs=0.01)
    with rasterio.open(scene) as file:
        assert shapely.box(*file.bounds).covers(shapely.from_wkb(wkb)).all()
    assert cv2.imread(result["picture"]).std() > 10


def test_a_click_or_a_box_outlines_the_wood(tiles, finish):
    rows, columns = cv2.imread(f"{tiles['labels']}/0.tif", cv2.IMREAD_GRAYSCALE).nonzero()
    wood = shapely.box(columns.min(), -rows.max() - 1, columns.max() + 1, -rows.min())
    for prompt in (wood.centroid.coords[0], wood.buffer(4).bounds):
        job = OutlineJob((Image(f"{tiles['images']}/0.tif"),), (-20, -150, 150, 10), prompt)
        outline = shapely.from_wkt(finish(job)["wkt"])
        assert outline.intersection(wood).area / outline.union(wood).area > 0.85


def test_feature_maps_overlay_their_tile(scene, finish, tmp_path):
    result = finish(FeaturesJob((Image(scene),), str(tmp_path / "features.tif")))
    with rasterio.open(result["path"]) as maps, rasterio.open(scene) as file:
        assert (maps.bounds, maps.crs) == (file.bounds, file.crs)
        assert maps.count > 10
        assert maps.read(1).std() > 20
