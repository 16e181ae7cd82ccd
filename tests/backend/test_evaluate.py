"""Scores of a map against a reference: worked cases, brute force, and anyone's files."""

import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from affine import Affine
from rasterio.windows import Window
from support import Raster

from coppice.backend.analysis.accuracy import matching, pixels
from coppice.backend.analysis.accuracy.matching import dilate, disc
from coppice.backend.analysis.accuracy.metrics import Confusion
from coppice.backend.cli import main
from coppice.backend.contract.codec import decode, encode
from coppice.backend.contract.events import Done, Notice, Progress
from coppice.backend.contract.jobs import EvaluateJob
from coppice.backend.contract.results.accuracy import Evaluation
from coppice.backend.imagery.frames import reproject
from coppice.backend.runner import run

TEN = Affine(10, 0, 500_000, 0, -10, 5_000_000)
COUNTS = ("true_positives", "false_positives", "false_negatives")
CLEARING = "clearing_2018-07-01_2019-07-01.tif"


@pytest.fixture
def save(tmp_path):
    def save(name, values, dtype="uint8", **place):
        values = np.array(values, dtype, ndmin=3)
        raster = Raster(values, **{"transform": TEN, **place})
        return str(raster.save(tmp_path / name, "PNG" if name.endswith(".png") else "GTiff"))

    return save


@pytest.fixture
def draw(tmp_path):
    """Shapes in the pixels of TEN, saved in degrees."""

    def draw(name, shapes, **fields):
        def to_degrees(xy):
            return reproject(np.column_stack(TEN @ xy.T), "EPSG:32635", "EPSG:4326")

        wkb, path = shapely.to_wkb(shapely.transform(shapes, to_degrees)), str(tmp_path / name)
        columns = [np.array(values, object) for values in fields.values()]
        pyogrio.raw.write(
            path, wkb, columns, list(fields), geometry_type="Unknown", crs="EPSG:4326"
        )
        return path

    return draw


def scored(*paths, **settings):
    events = []
    outcome = run(EvaluateJob(*map(str, paths), **settings), events.append)
    assert isinstance(outcome, Done), str(outcome.message)
    notices = [event.message.id for event in events if isinstance(event, Notice)]
    steps = sum(isinstance(event, Progress) for event in events)
    return {**outcome.result, "notices": notices, "steps": steps}


def refusal(*paths, **settings):
    message = run(EvaluateJob(*paths, **settings), lambda event: None).message
    assert str(message)
    return message.id


def counts(result, way=""):
    return tuple(result[way + name] for name in COUNTS)


@pytest.mark.parametrize("mode", ["grey", "rgb", "rgba"])
def test_a_mask_from_an_image_editor(mode, save):
    def saved(name, row):
        bands = {"grey": [row], "rgb": 3 * [row], "rgba": [*3 * [row], 4 * [255]]}[mode]
        return save(name, [[band] for band in bands])

    guess, truth = saved("guess.png", [0, 1, 1, 0]), saved("truth.png", [0, 1, 0, 1])
    assert counts(scored(guess, truth)) == (1, 1, 1)
    white = saved("white.png", [0, 255, 0, 255])
    assert counts(scored(guess, white, reference_values="255")) == (1, 1, 1)
    assert scored(guess, white)["notices"] == ["reference_has_no_positives"]
    assert scored(white, guess)["notices"] == ["map_has_no_positives"]


def within_reach(mask, distance, sides=(1, 1)):
    places = np.indices(mask.shape).transpose(1, 2, 0) * sides[::-1]
    gaps = np.linalg.norm(places[:, :, None] - places[mask], axis=-1)
    return (gaps <= distance + 1e-9).any(-1)


def untouched(mask, other):
    _, groups = cv2.connectedComponents(within_reach(mask, 2).astype("uint8"), connectivity=4)
    return int((mask & ~np.isin(groups, groups[mask & other])).sum())


def test_worked_ratios():
    confusion = Confusion(6, 2, 4, 8)
    assert confusion.f_beta(2) == pytest.approx(5 * 0.75 * 0.6 / (4 * 0.75 + 0.6))
    assert confusion.miou == pytest.approx((6 / 12 + 8 / 14) / 2)
    assert (Confusion().f_beta(2), Confusion().miou, Confusion(0, 0, 0, 5).miou) == (0, 0, 1)


def test_a_worked_row(save):
    guess, truth = np.zeros((2, 30))
    truth[[0, 1, 2, 3, 7, 15, 16]] = 1  # the pixel at 7 joins the first four
    guess[[3, 4, 17, 27, 28]] = 1
    truth[28] = 255
    result = scored(save("guess.tif", guess), save("truth.tif", truth), tolerance=10)
    assert counts(result) == (1, 3, 6)
    assert counts(result, "segment_") == (5, 2, 2)
    assert counts(result, "tolerant_") == (3, 1, 4)
    assert result["miss_hectares"] == pytest.approx(0.06, rel=0.002)


def test_the_result_has_a_curve_only_with_scores(save):
    mask, scores = save("mask.tif", [0, 1]), save("scores.tif", [0.2, 0.9], "float32")
    plain, curved = (
        run(EvaluateJob(mask, mask, scores=path), lambda event: None).result
        for path in (None, scores)
    )
    assert set(curved) - set(plain) == {
        "curve",
        "average_precision",
        "best_threshold",
        "best_f_beta",
    }
    assert decode(Evaluation, curved).curve[0].threshold == 0.9
    assert encode(decode(Evaluation, plain)) == plain


@pytest.mark.parametrize("seed", range(8))
def test_any_block_size_agrees_with_brute_force(seed, save, monkeypatch):
    random = np.random.default_rng(seed)
    share, tolerance = random.uniform(0.02, 0.07), [0, 10, 25, 90][seed % 4]
    guess, truth = random.choice([0, 1, 255], (2, 37, 45), p=[0.9 - share, share, 0.1])
    truth[(guess == 1) & (random.random(guess.shape) < 0.15)] = 1
    known = (guess != 255) & (truth != 255)
    mapped, real = known & (guess == 1), known & (truth == 1)
    paths = save("guess.tif", guess), save("truth.tif", truth)
    scores = save("scores.tif", random.normal(size=guess.shape), "float32")
    monkeypatch.setattr(pixels, "MAX_LEVELS", 100)

    results = []
    for cell, block in ((1024, 1024), (16, 3 + seed)):
        monkeypatch.setattr(pixels, "BLOCK_SIZE", cell)
        monkeypatch.setattr(matching, "BLOCK_SIZE", block)
        results.append({**scored(*paths, tolerance=tolerance, scores=scores), "steps": 0})
    whole, parts = results
    assert whole == {k: pytest.approx(v) if "hectares" in k else v for k, v in parts.items()}
    missed = untouched(real, mapped)
    assert counts(parts, "segment_") == (real.sum() - missed, untouched(mapped, real), missed)
    found, excused = (within_reach(mask, tolerance / 10) for mask in (mapped, real))
    expected = (real & found).sum(), (mapped & ~excused).sum(), (real & ~found).sum()
    assert counts(parts, "tolerant_") == expected


@pytest.mark.parametrize("distance", [30, 200, 333])
def test_distance_on_oblong_pixels(distance):
    mask = np.random.default_rng(distance).random((50, 60)) < 0.002
    expected = within_reach(mask, distance, (19, 28))
    assert (dilate(mask, disc(distance, (19, 28))) == expected).all()


@pytest.mark.parametrize(
    ("values", "expected"),
    [("18-19", 2), (">=30", 2), (">30", 1), ("17, 19", 2), ("<18", 2), ("0-18,unknown=0", 2)],
)
def test_values_that_mean_yes(values, expected, save):
    paths = save("map.tif", [0, 17, 18, 19, 30, 100, 255]), save("truth.tif", 7 * [1])
    result = scored(*paths, values=values)
    assert (result["true_positives"], result["not_assessed"]) == (expected, 1 + ("unk" in values))


def test_a_rich_palette_is_read_by_its_numbers(save):
    with rasterio.open(path := save("cover.tif", [10, 40, 90]), "r+") as file:
        file.write_colormap(1, {value: (0, value, 0) for value in range(256)})
    assert counts(scored(path, save("truth.tif", [0, 1, 0]), values=">=30")) == (1, 1, 0)


def test_averaged_overviews_are_not_taken_for_classes(save):
    with rasterio.open(path := save("years.tif", np.tile([10, 20], (64, 32))), "r+") as file:
        file.build_overviews([2, 4], rasterio.enums.Resampling.average)
    truth = save("truth.tif", np.ones((2, 2)), transform=TEN @ Affine.scale(32))
    assert counts(scored(path, truth, values="10,20")) == (4, 0, 0)


@pytest.mark.parametrize("degrees", [0.00005, 0.00025, 0.0006])
def test_a_map_is_sampled_at_the_centres_of_another_grid(degrees, save):
    noise = np.random.default_rng(0).integers(0, 2, (300, 300))
    place = Affine(degrees, 0, 27.001, 0, -degrees, 45.15)
    centres = np.column_stack(place @ (np.indices((30, 30))[::-1].reshape(2, -1) + 0.5))
    x, y = np.array(~TEN @ reproject(centres, "EPSG:4326", "EPSG:32635").T, int)
    truth = save("truth.tif", noise[y, x].reshape(30, 30), crs="EPSG:4326", transform=place)
    result = scored(save("noise.tif", noise), truth)
    assert (result["accuracy"], result["not_assessed"]) == (pytest.approx(1, abs=0.005), 0)


def test_a_huge_tile_in_degrees_is_read_only_under_the_map(save, tmp_path):
    tile, place = tmp_path / "lossyear.tif", Affine(0.00025, 0, 20, 0, -0.00025, 50)
    form = {"dtype": "uint8", "tiled": True, "sparse_ok": True, "transform": place}
    with rasterio.open(tile, "w", "GTiff", 40_000, 40_000, 1, "EPSG:4326", **form) as file:
        file.write(np.full((1, 10, 10), 19, "uint8"), window=Window(28_010, 19_400, 10, 10))
    ours = save("ours.tif", np.ones((100, 100)))
    against, of = scored(ours, tile, reference_values="18-19"), scored(tile, ours, values="18-19")
    assert (against["true_positives"], against["recall"]) == (100, 1)
    assert max(against["steps"], of["steps"]) <= 5
    assert against["notices"] == ["reference_read_in_part"]
    assert against["hit_hectares"] == pytest.approx(5.46, rel=0.002)  # 196.6 m by 277.8 m
    assert of["true_positives"] == 19 * 27
    for result in (against, of):
        assert result["scored_hectares"] == pytest.approx(100, rel=0.03)


def test_shapes(save, draw):
    guess = np.zeros((20, 20))
    guess[:4, :4] = guess[15:, 15:] = 1
    path, area = save("guess.tif", guess), draw("area.gpkg", [shapely.box(0, 0, 10, 10)])
    boxes = [shapely.box(2, 0, 6, 4), shapely.box(0, 0, 1, 4), shapely.box(1, 0, 2, 4)]
    plain = scored(path, draw("plain.gpkg", boxes[:1]))
    assert (counts(plain), plain["notices"]) == ((8, 33, 8), ["reference_taken_as_complete"])
    classed = draw("classed.gpkg", boxes, year=["2019", "2010", None])
    choice = {"field": "year", "reference_values": "2018-2019"}
    alone, complete = scored(path, classed, **choice), scored(path, classed, area=area, **choice)
    assert (counts(alone), alone["true_negatives"]) == ((8, 4, 8), 0)
    assert (counts(complete), complete["true_negatives"]) == ((8, 4, 8), 76)
    points = shapely.points([(0.1, 0.1), (3.9, 3.9), (4.1, 4.1), (16, 16.5), (9.5, 9.5)])
    plots = scored(path, draw("plots.gpkg", points, reference=["1", "1", "1", "0", "0"]))
    assert (counts(plots), plots["true_negatives"]) == ((2, 1, 1), 1)


def test_published_labels(save):
    bare = {"crs": None, "transform": None}
    everywhere = save("map.tif", 8 * [1], **bare)
    loveda = save("Rural/masks_png/7.png", range(8), **bare)
    found = scored(everywhere, loveda)
    assert (counts(found), found["hit_hectares"]) == ((1, 6, 0), None)
    assert counts(scored(everywhere, loveda, reference_values="Forest,agriculture")) == (2, 5, 0)
    renamed = save("renamed.png", range(8), **bare)
    assert refusal(everywhere, renamed) == "choose_mask_values"
    assert counts(scored(everywhere, renamed, reference_values="loveda")) == (1, 6, 0)

    colours = [(0, 255, 0), (9, 222, 221), (252, 255, 0), (0, 0, 0), (255, 255, 255)]
    rgb = np.array([[*colours, (0, 0, 255), (255, 0, 0), (3, 250, 2)]]).transpose(2, 0, 1)
    potsdam = save("top_potsdam_2_10_label_noBoundary.tif", rgb, **bare)
    assert counts(scored(everywhere, potsdam)) == (2, 5, 0)
    renamed = save("renamed.tif", rgb, **bare)
    assert refusal(everywhere, renamed) == "choose_colours"
    assert counts(scored(everywhere, renamed, reference_values="tree,low vegetation")) == (3, 4, 0)
    photo = save("top_mosaic_09cm_area1.tif", np.full_like(rgb, 120), **bare)
    assert refusal(everywhere, photo) == "not_label_colours"
    assert refusal(everywhere, renamed, reference_values="oak") == "unknown_class"


def test_refusals_leave_nothing_behind(save, tmp_path):
    mask, out = save("mask.tif", [0, 1]), str(tmp_path / "out" / "file")
    far = save("far.tif", [0, 1], crs="EPSG:32720")
    assert refusal(mask, far, layer=out) == "nothing_to_score"
    assert refusal(mask, save("blank.tif", [255, 255]), layer=out) == "nothing_to_score"
    assert refusal(mask, mask, scores=far, page=out) == "scores_off_map"
    assert refusal(mask, mask, curve=out) == "curve_needs_scores"
    assert refusal(mask, mask, layer=mask, overwrite=True) == "output_is_in_use"
    assert refusal(mask, mask, layer=far) == "file_exists"
    assert refusal(mask, mask, field="class") == "field_of_raster"
    fine = save("fine.tif", [0, 1], transform=TEN @ Affine.scale(0.01))
    assert refusal(fine, fine, tolerance=100) == "tolerance_too_wide"
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["blank", "far", "fine", "mask"]


def test_romania_with_every_file(pair_result, data, tmp_path, capsys):
    labels, guess = data / "test/romania" / CLEARING, pair_result / CLEARING
    files = {"layer": "hits.tif", "curve": "curve.svg", "page": "page.html"}
    options = [f"--{key}={tmp_path / name}" for key, name in files.items()]
    assert main(["evaluate", str(guess), str(labels), "--json", *options]) == 0
    result = json.loads(capsys.readouterr().out)

    mapped, real = (Raster.open(path).values[0] for path in (guess, labels))
    expected = np.where((mapped == 255) | (real == 255), 255, mapped + 2 * real)
    with rasterio.open(tmp_path / "hits.tif") as layer:
        assert (layer.read(1) == expected).all()
        assert layer.colormap(1)[3] == (0, 114, 178, 255)
        assert layer.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
    assert counts(result) == tuple((expected == outcome).sum() for outcome in (3, 1, 2))
    assert 0.5 < result["f1"] <= min(result["segment_f1"], result["tolerant_f1"])
    assert result["average_precision"] > 0.5
    assert ElementTree.parse(tmp_path / "curve.svg").find("{*}polyline") is not None
    page = (tmp_path / "page.html").read_text("utf-8")
    assert f"{result['segment_f1']:.3f}" in page and "data:image/svg+xml" in page
