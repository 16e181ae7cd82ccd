"""Samples, and areas with intervals from them."""

import json
import shutil
from pathlib import Path

import gpxpy.gpx
import numpy as np
import pyogrio
import pytest
import rasterio.warp
import shapely
from affine import Affine
from result_support import finish
from support import Raster, command

from coppice.backend.analysis.estimation.coordinates import parse_degrees
from coppice.backend.analysis.estimation.olofsson import estimates
from coppice.backend.analysis.estimation.sample import allocate_for_margin, draw
from coppice.backend.analysis.estimation.strata import measure_strata, open_class_map
from coppice.backend.contract.errors import CancelledError
from coppice.backend.contract.events import Cancelled, Done, Failed, Notice
from coppice.backend.contract.jobs import EstimateJob, SampleJob
from coppice.backend.runner import run

EQUAL_AREA, UTM = "EPSG:3035", "EPSG:32635"
HECTARE_PIXELS = Affine(100, 0, 4_000_000, 0, -100, 3_000_000)


def save_map(path, values, crs=EQUAL_AREA, transform=HECTARE_PIXELS, nodata=255):
    return str(Raster(values[None], crs, transform, nodata=nodata).save(path, compress="lzw"))


def save_points(path, places, labels, crs=EQUAL_AREA):
    pyogrio.raw.write(
        path,
        shapely.to_wkb(shapely.points(places)),
        [np.ma.getdata(labels)],
        ["reference"],
        field_mask=[np.ma.getmaskarray(labels)],
        geometry_type="Point",
        crs=crs,
    )
    return str(path)


def places_of(sample):
    return shapely.get_coordinates(shapely.from_wkb(pyogrio.raw.read(sample["path"])[2]))


def values_at(values, places, transform=HECTARE_PIXELS):
    columns, rows = np.array(~transform @ places.T, int)
    return values[rows, columns]


def ignore(event):
    pass


def with_notices(job):
    events = []
    outcome = run(job, events.append)
    assert isinstance(outcome, Done), str(outcome.message)
    return outcome.result, {e.message.id: str(e.message) for e in events if isinstance(e, Notice)}


def refusal(job):
    outcome = run(job, ignore)
    assert isinstance(outcome, Failed)
    return outcome.message


def column(rows, key):
    return [row[key] for row in rows]


def rare_class(side, rows):
    values = np.zeros((side, side), "uint8")
    values[:rows] = 1
    return values


# The worked example of Olofsson et al. (2014)
COUNTS = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]


@pytest.fixture(scope="module")
def worked_example(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("olofsson"), np.array([80, 60, 1280, 2580])
    values = np.repeat(np.arange(1, 5, dtype="uint8"), rows * 2500).reshape(-1, 2500)
    transform = HECTARE_PIXELS @ Affine.scale(0.3)
    places = [
        transform @ (7 * number + 0.5, top + 0.5)
        for top, counts in zip(rows.cumsum() - rows, COUNTS, strict=True)
        for number in range(sum(counts))
    ]
    labels = np.concatenate([np.repeat([1, 2, 3, 4], counts) for counts in COUNTS])
    done = command(
        "estimate",
        save_map(folder / "change.tif", values, transform=transform, nodata=0),
        save_points(folder / "points.gpkg", places, labels),
        *("--field", "reference", "--json"),
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_worked_example_gives_its_hectares(worked_example):
    classes = worked_example["classes"]
    assert column(classes, "value") == [1, 2, 3, 4]
    hectares, ci95 = [21157.8, 11686.2, 285769.9, 581386.2], [6157.6, 3755.8, 15509.8, 16281.7]
    assert column(classes, "hectares") == pytest.approx(hectares, abs=0.06)
    assert column(classes, "ci95") == pytest.approx(ci95, abs=0.06)
    assert column(classes, "mapped_hectares") == pytest.approx([18e3, 13.5e3, 288e3, 580.5e3])
    assert worked_example["counts"] == COUNTS


def test_the_worked_example_gives_its_accuracies(worked_example):
    classes = worked_example["classes"]
    assert worked_example["overall_accuracy"] == pytest.approx(0.9465, abs=5e-5)
    users = np.array([66 / 75, 55 / 75, 153 / 165, 313 / 325])
    assert column(classes, "users_accuracy") == pytest.approx(users)
    ci95 = 1.96 * np.sqrt(users * (1 - users) / [74, 74, 164, 324])
    assert column(classes, "users_ci95") == pytest.approx(ci95)
    producers = [0.75, 0.85, 0.93, 0.96]
    assert column(classes, "producers_accuracy") == pytest.approx(producers, abs=0.005)


def test_the_accuracies_intervals_match_the_spread_of_repeated_samples(worked_example):
    rng, counts = np.random.default_rng(0), np.array(COUNTS)
    weights, points = np.array([[0.02], [0.015], [0.32], [0.645]]), counts.sum(1)
    again = rng.multinomial(points, counts / points[:, None], (20_000, 4))
    cells = weights * again / points[:, None]
    right = cells.diagonal(axis1=1, axis2=2)
    assert worked_example["overall_ci95"] == pytest.approx(1.96 * right.sum(1).std(), rel=0.02)
    spread = 1.96 * (right / cells.sum(1)).std(0)
    assert column(worked_example["classes"], "producers_ci95") == pytest.approx(spread, rel=0.15)


def test_intervals_cover_a_known_truth_about_95_times_in_100(tmp_path):
    mapped, rng = rare_class(100, 10), np.random.default_rng(0)
    truth = mapped.copy()
    truth[:10, :20], truth[80:, 90:] = 0, 1  # errors come in patches, as on real maps
    sizes, found = np.array([9000, 1000]), []
    points = allocate_for_margin(sizes, sizes, 15)
    with open_class_map(save_map(tmp_path / "map.tif", mapped), ignore) as class_map:
        strata = measure_strata(class_map, ignore, 1)
        for _ in range(400):
            columns, rows = draw(class_map, strata, points, rng, ignore).astype(int).T
            counts = np.bincount(2 * mapped[rows, columns] + truth[rows, columns]).reshape(2, 2)
            interval = estimates(sizes, counts).hectares
            found.append((interval.value[1], interval.ci95[1]))
    hectares, ci95 = np.transpose(found)
    assert np.mean(np.abs(hectares - truth.sum()) <= ci95) == pytest.approx(0.95, abs=0.025)
    assert hectares.mean() == pytest.approx(truth.sum(), rel=0.01)
    assert ci95.mean() == pytest.approx(0.15 * truth.sum(), rel=0.05)  # as good a map as assumed


def test_a_sample_is_blind_shuffled_and_seeded(tmp_path):
    values = rare_class(1100, 55)
    values[:, :100] = 255
    path = save_map(tmp_path / "map.tif", values)
    first, same, other = (
        finish(SampleJob(path, str(tmp_path / f"{number}.gpkg"), seed=seed))
        for number, seed in enumerate([1, 1, 2])
    )
    places = places_of(first)
    assert (places == places_of(same)).all() and (places != places_of(other)).any()
    meta, _, _, (numbers, reference) = pyogrio.raw.read(first["path"])
    assert list(meta["fields"]) == ["point", "reference"]
    assert meta["dtypes"][1] == "int32" and np.isnan(reference).all()
    assert numbers.tolist() == list(range(1, first["count"] + 1))
    classes = values_at(values, places)
    assert np.bincount(classes).tolist() == column(first["strata"], "points")
    assert (classes == 0).sum() > 4 * classes.sum() >= 200
    assert abs(np.corrcoef(classes, numbers)[0, 1]) < 0.15
    assert 24.5 < first["margin"] <= 25
    assert refusal(SampleJob(path, first["path"])).id == "file_exists"


def test_a_margin_out_of_reach_is_refused_with_one_that_can_be_had(tmp_path):
    path, out = save_map(tmp_path / "map.tif", rare_class(1000, 1)), tmp_path / "sample.gpkg"
    message = refusal(SampleJob(path, str(out)))
    assert message.id == "margin_out_of_reach" and not out.exists()
    assert finish(SampleJob(path, str(out), message.args["reached"]))["count"] > 9000


def test_a_tiny_class_gives_each_pixel_once(tmp_path):
    values = rare_class(30, 15)
    values[0, :7], values[1, 0] = 2, 3
    path = save_map(tmp_path / "map.tif", values)
    sample = finish(SampleJob(path, str(tmp_path / "sample.gpkg"), count=200))
    assert column(sample["strata"], "points")[2:] == [7, 1]
    places = places_of(sample)
    assert len(np.unique(places, axis=0)) == 200
    points = save_points(tmp_path / "points.gpkg", places, values_at(values, places))
    classes = finish(EstimateJob(path, points))["classes"]
    assert column(classes, "hectares") == pytest.approx([450, 442, 7, 1])


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_hectares_and_chances_follow_the_ground_where_pixels_vary(tmp_path, crs):
    (west, east), (south, north) = rasterio.warp.transform("EPSG:4326", crs, [10, 11], [0, 80])
    transform = Affine((east - west) / 10, 0, west, 0, (south - north) / 2000, north)
    path = save_map(tmp_path / "map.tif", np.ones((2000, 10), "uint8"), crs, transform)
    sample = finish(SampleJob(path, str(tmp_path / "sample.gpkg"), count=2000))
    x, y = rasterio.warp.transform("EPSG:4326", "EPSG:6933", [10, 11], [0, 80])
    assert sample["strata"][0]["mapped_hectares"] == pytest.approx(np.ptp(x) * y[1] / 1e4, 1e-5)
    northings = rasterio.warp.transform(crs, "EPSG:6933", *places_of(sample).T)[1]
    assert np.mean(northings) / y[1] == pytest.approx(0.5, abs=0.02)


def test_a_mask_with_no_georeference_goes_by_its_summary(released, tmp_path):
    path = save_map(tmp_path / "r/vegetation.tif", rare_class(100, 30), None, Affine.scale(1, -1))
    summary = json.loads((released / "result/summary.json").read_bytes())
    summary |= {"layers": [summary["layers"][0] | {"path": "vegetation.tif"}], "pixel_area": 4}
    (tmp_path / "r/summary.json").write_text(json.dumps(summary))
    sample = finish(SampleJob(path, str(tmp_path / "sample.gpkg")))
    assert column(sample["strata"], "mapped_hectares") == pytest.approx([2.8, 1.2])
    places = places_of(sample)
    with pytest.warns(UserWarning, match="crs"):
        points = save_points(tmp_path / "p.gpkg", places, (places[:, 1] > -30).astype(int), None)
    assert finish(EstimateJob(path, points))["classes"][1]["hectares"] == pytest.approx(1.2)
    alone = shutil.copy(path, tmp_path)
    assert refusal(SampleJob(alone, str(tmp_path / "other.gpkg"))).id == "map_has_no_scale"


def test_a_palette_of_many_classes_is_read_as_classes(tmp_path):
    path = save_map(tmp_path / "cover.tif", np.arange(1600).reshape(40, 40).astype("uint8") % 40)
    with rasterio.open(path, "r+") as file:
        file.write_colormap(1, {value: (value, 0, 0, 255) for value in range(256)})
    assert len(finish(SampleJob(path, str(tmp_path / "s.gpkg"), count=200))["strata"]) == 40


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.linspace(0, 1, 100, dtype="float32"), "not_classes"),
        (np.arange(100, dtype="uint8"), "not_classes"),
        (np.full(100, 255, "uint8"), "map_is_empty"),
    ],
)
def test_other_rasters_are_refused(tmp_path, values, message):
    path = save_map(tmp_path / "map.tif", values.reshape(10, 10))
    assert refusal(SampleJob(path, str(tmp_path / "sample.gpkg"))).id == message


def test_a_cancelled_sample_leaves_nothing(tmp_path):
    def cancel(event):
        if event.message.id == "sampling":
            raise CancelledError

    path = save_map(tmp_path / "map.tif", rare_class(100, 10))
    assert run(SampleJob(path, str(tmp_path / "sample.gpkg")), cancel) == Cancelled()
    assert list(tmp_path.iterdir()) == [Path(path)]


# Field plots: four on 10 ha of mapped clearing, of which three are right, and five on the other
# 80 ha, of which one was missed. The last ten rows of the map are not assessed.
ROWS, LABELS = [1, 3, 5, 7, 20, 30, 40, 50, 60], [1, 1, 1, 0, 1, 0, 0, 0, 0]
PLACES = np.array([(500_105.25, 4_999_995.5 - 10 * row) for row in ROWS])
DEGREES = np.column_stack(rasterio.warp.transform(UTM, "EPSG:4326", *PLACES.T))
CLEARED = pytest.approx((10 * 3 / 4 + 80 / 5) / 0.9996**2)  # UTM shrinks the ground here


@pytest.fixture(scope="module")
def clearing(tmp_path_factory):
    values, transform = rare_class(100, 10), Affine(10, 0, 500_000, 0, -10, 5_000_000)
    values[90:] = 255
    return save_map(tmp_path_factory.mktemp("map") / "clearing_2019.tif", values, UTM, transform)


def sexagesimal(value):
    minutes, seconds = divmod(value * 3600, 60)
    return f"{minutes // 60:.0f}°{minutes % 60:02.0f}'{seconds:05.2f}\""


def plot_rows(row, words=("0", "1")):
    return "".join(
        row.format(
            x=x, y=y, lon=lon, lat=lat, east=sexagesimal(lon), north=sexagesimal(lat), c=words[c]
        )
        for (x, y), (lon, lat), c in zip(PLACES, DEGREES, LABELS, strict=True)
    )


PLAIN = "x,y,class\n" + plot_rows("{x},{y},{c}\n")
GERMAN = "Fläche;Rechtswert;Hochwert;Class\r\n" + plot_rows("Süd;{x:,};{y:,};{c}.0\r\n").translate(
    str.maketrans(",.", ".,")
)
SAVED_FORMS = {
    "plain": PLAIN.encode(),
    "byte order mark": PLAIN.encode("utf-8-sig"),
    "unicode text": PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old mac": PLAIN.replace("\n", "\r").encode(),
    "german": GERMAN.encode("cp1252"),
    "title and gaps": ("Plots, 2019\n,,\n" + PLAIN.replace("\n", "\n\n,,\n")).encode(),
    "stray spaces": PLAIN.replace(",", " ,  ").encode(),
    "separator line": ("sep=;\n" + PLAIN.replace(",", ";")).encode(),
    "any order": (
        "CLASS,Latitude (WGS 84),LONG\n" + plot_rows("{c},{lat},{lon}\n", ("No", "YES"))
    ).encode(),
    "degrees as x and y": (
        "POINT_X,POINT_Y,class\n" + plot_rows("{lon},{lat},{c}\n", ("FALSE", "true"))
    ).encode(),
    "wkt": (
        "WKT,class\n" + plot_rows('"POINT Z ({x} {y} 9)",{c}\n', ("not clearing", "Clearing"))
    ).encode(),
    "degree signs": ("lat,lon,class\n" + plot_rows("{lat:.5f}°N,{lon:.5f}°E,{c}\n")).encode(
        "cp1252"
    ),
    "minutes and seconds": ("lat;lon;class\n" + plot_rows("{north}N;E {east};{c}\n")).encode(
        "cp1252"
    ),
}


def plots_job(clearing, folder, content, crs=None):
    (folder / "plots.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return EstimateJob(clearing, str(folder / "plots.csv"), "class", crs)


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_plots_are_read_as_people_save_them(clearing, tmp_path, form):
    result = finish(plots_job(clearing, tmp_path, SAVED_FORMS[form]))
    assert result["counts"] == [[4, 1], [1, 3]] and result["unlabelled"] == 0
    assert result["classes"][1]["hectares"] == CLEARED


def test_plots_in_another_system_need_it_named(clearing, tmp_path):
    x, y = rasterio.warp.transform(UTM, "EPSG:3844", *PLACES.T)
    text = "E,N,class\n" + "".join(map("{},{},{}\n".format, x, y, LABELS))
    assert refusal(plots_job(clearing, tmp_path, text)).id == "points_off_map"
    assert refusal(plots_job(clearing, tmp_path, text, "Stereo")).id == "unknown_points_crs"
    result = finish(plots_job(clearing, tmp_path, text, "EPSG:3844"))
    assert result["classes"][1]["hectares"] == CLEARED


@pytest.mark.parametrize(
    ("field", "attribute"),
    [("name",) * 2, ("desc", "description"), ("cmt", "comment"), ("type",) * 2, ("sym", "symbol")],
)
def test_waypoints_have_their_class_in_any_field(clearing, tmp_path, field, attribute):
    gpx = gpxpy.gpx.GPX()
    gpx.waypoints = [
        gpxpy.gpx.GPXWaypoint(lat, lon, **{attribute: ("no", "clearing", None)[label]})
        for (lon, lat), label in zip([*DEGREES.tolist(), (27, 45)], [*LABELS, 2], strict=True)
    ]
    (tmp_path / "plots.gpx").write_text(gpx.to_xml())
    result = finish(EstimateJob(clearing, str(tmp_path / "plots.gpx"), field))
    assert (result["classes"][1]["hectares"], result["unlabelled"]) == (CLEARED, 1)


@pytest.mark.parametrize(
    ("text", "hemispheres", "value"),
    [
        ("33°30'36\"S", "NS", -33.51),
        ("-0 30 36", "NS", -0.51),
        ("W070°30,6'", "EW", -70.51),
        ("45d30m36s", "NS", 45.51),
        ("45:30:36 n", "NS", 45.51),
        ("45,51°", "NS", 45.51),
        ("45.51º", "NS", 45.51),
        ("45\N{FULLWIDTH FULL STOP}\N{FULLWIDTH DIGIT FIVE}", "NS", 45.5),
    ],
)
def test_angles(text, hemispheres, value):
    assert parse_degrees(text, hemispheres) == pytest.approx(value)


@pytest.mark.parametrize(
    "text", ["45°61'", "45.5 30", "-45 S", "45 E", "91", "45 30 O", "45 南", ""]
)
def test_doubtful_latitudes(text):
    with pytest.raises(ValueError):
        parse_degrees(text, "NS")


@pytest.mark.parametrize(
    ("text", "message", "said"),
    [
        (PLAIN + "500105,4999000,maybe\n", "not_yes_or_no", ("Row 11", "maybe")),
        (PLAIN + "500105,4999000,2\n", "not_yes_or_no", ("Row 11", '"2"')),
        (PLAIN + "500105,,1\n", "not_coordinates", ("Row 11", "500105")),
        (PLAIN + "500105,25,4999000,5,1\n", "row_too_long", ("Row 11", "500105,25")),
        (PLAIN.replace(",1\n", ',"1\n', 1), "unclosed_quote", ("Row 2",)),
        ("x;y;class\n512,345;123,456;1\n", "unclear_comma", ("row 2", "512,345")),
        (PLAIN.replace("x,y", "lon,lat"), "not_degrees", ("Row 2", "500105.25")),
        (PLAIN.replace("x,y", "y,x"), "points_off_map", ("swapped",)),
        (PLAIN.replace("x,y", "a,b"), "no_coordinate_columns", ("lat and lon",)),
        (PLAIN.replace("class", "class,X"), "columns_alike", ("x, X",)),
        (PLAIN.replace("class", "cover"), "no_class_field", ("x, y, cover",)),
        ("\n".join(PLAIN.split("\n")[:6]), "stratum_needs_points", ("class 0 has 1",)),
        ("x,y,class\n500105,4999000,\n", "no_point_labelled", ("class",)),
    ],
    ids=lambda value: value if "_" in value else "",
)
def test_doubtful_plots_are_refused_by_line_and_value(clearing, tmp_path, text, message, said):
    refused = refusal(plots_job(clearing, tmp_path, text))
    assert refused.id == message
    assert all(words in str(refused) for words in said)


def test_points_that_cannot_count_are_left_out_aloud(clearing, tmp_path):
    more = [(500_105, 4_999_050), (400_000, 4_999_500), PLACES[0] + 1, PLACES[1] + 1]
    degrees = np.column_stack(rasterio.warp.transform(UTM, "EPSG:4326", *np.transpose(more)))
    places = [*DEGREES, *degrees, (0, 99)]
    labels = np.ma.masked_equal([*LABELS, 1, 1, 9, 9, 1], 9)
    points = save_points(tmp_path / "points.gpkg", places, labels, "EPSG:4326")
    result, notices = with_notices(EstimateJob(clearing, points))
    assert result["classes"][1]["hectares"] == CLEARED
    assert [result[key] for key in ("points", "unlabelled", "off_map")] == [9, 2, 2]
    assert "2 point(s)" in notices["points_unlabelled"]
    assert "11, 14 of" in notices["some_off_map"] and "10 of" in notices["some_not_assessed"]


def test_an_interval_of_nothing_is_not_passed_off_as_certainty(tmp_path):
    path = save_map(tmp_path / "clearing.tif", rare_class(100, 0))
    places = places_of(finish(SampleJob(path, str(tmp_path / "sample.gpkg"), count=300)))
    points = save_points(tmp_path / "points.gpkg", places, np.zeros(300, int))
    result, notices = with_notices(EstimateJob(path, points))
    nil = result["classes"][1]
    assert (nil["hectares"], nil["users_accuracy"], nil["producers_accuracy"]) == (0, None, None)
    assert "99.36 ha" in notices["interval_may_be_narrow"]  # about 3 in 300, of 10,000 ha


def test_the_commands_print_tables(clearing, tmp_path):
    drawn = command("sample", clearing, "--count", 60, "--out", tmp_path / "sample.gpkg")
    assert "Wrote 60 points" in drawn.stdout
    done = command(
        "estimate", clearing, plots_job(clearing, tmp_path, PLAIN).points, "--field=class"
    )
    assert "23.52 +/- 31.77" in done.stdout and "75.0% +/- 49.0%" in done.stdout
    assert "map's CRS" in done.stderr
