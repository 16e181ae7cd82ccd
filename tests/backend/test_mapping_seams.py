"""Where the mapping path is meant to be extended: sources, tile functions, options and runtimes."""

import json
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from rasterio.windows import Window
from support import AFTER, BEFORE

from coppice.backend import pipeline
from coppice.backend.contract.codec import encode
from coppice.backend.contract.jobs import Image, MapJob
from coppice.backend.contract.options import Option
from coppice.backend.contract.results.summary import Summary
from coppice.backend.imagery import sources
from coppice.backend.imagery.area import Area
from coppice.backend.imagery.read_order import ReadOrder
from coppice.backend.imagery.sources import Query
from coppice.backend.imagery.sources.files import describe_file
from coppice.backend.inference.engines import EXTERNAL_RUNTIMES, EngineReport
from coppice.backend.inference.store import TileStore, resume_key, source_files
from coppice.backend.inference.tiles import Tiling
from coppice.backend.inference.workers import TileSchedule, on_threads
from coppice.backend.runner import run

JOB = MapJob((Image(str(AFTER)),), "out")


def ignore(*arguments):
    pass


class ColumnNumbers:
    """A tile function that has nothing to do with change."""

    tiling = Tiling(Window(0, 0, 100, 70), 32, 0)
    planes = 1
    start = ignore

    def __call__(self, tile):
        columns = np.arange(tile.col_off, tile.col_off + tile.width, dtype="uint8")
        return [np.tile(columns, (tile.height, 1))]

    def fingerprint(self):
        return b"columns"

    def report(self):
        return EngineReport("NumPy", [])


def key_of(job):
    return resume_key(job, ColumnNumbers(), [], ["NumPy"])


def test_a_source_is_given_the_area_and_the_dates(monkeypatch, out):
    area = str(Path(pipeline.__file__).parents[1] / "resources/sample/stands.geojson")
    queries = []

    class Catalogue:
        def search(self, query):
            queries.append(query)
            return [describe_file(str(path), Image(""), None) for path in (BEFORE, AFTER)]

    monkeypatch.setattr(sources, "source_of", lambda image, resolution: Catalogue())
    job = MapJob((Image("catalogue"),), str(out), area=area, years="2018-2019")
    images = run(job, ignore).result["images"]
    assert queries == [Query(area, "2018-01-01", "2019-12-31")]
    assert [image["date"] for image in images] == ["2018-07-01", "2019-07-01"]


def test_any_tile_function_is_scheduled_and_stored(tmp_path):
    function = ColumnNumbers()
    extent = function.tiling.extent
    with on_threads(function, 2, ignore) as workers:
        store = TileStore.open(tmp_path, "key", function, workers.predict)
        with closing(TileSchedule(store, Area(extent), ReadOrder(1, 0), workers, ignore)) as tiles:
            assert tiles.percent_stored() is None
            (values,) = tiles.in_order(lambda block: store.read(0, block), tiles.blocks)
            assert tiles.percent_stored() == 100
    assert values.shape == (70, 100) and (values == np.arange(100)).all()


def test_a_new_option_joins_the_resume_key_by_its_declaration_alone():
    @dataclass(frozen=True)
    class Later(MapJob):
        sharpness: Annotated[float, Option("Sharpness")] = 1.0

    job = Later(JOB.images, JOB.out)
    assert key_of(job) != key_of(replace(job, sharpness=2.0))


def test_options_that_leave_the_tiles_alone_are_not_in_the_resume_key():
    other = replace(JOB, area="stands.gpkg", min_area=5, threads=3, overwrite=True, language="es")
    assert key_of(other) == key_of(JOB) != key_of(replace(JOB, clouds="omnicloudmask"))


def test_the_resume_key_covers_the_whole_backend():
    assert set(source_files()) == set(Path(pipeline.__file__).parent.rglob("*.py"))


@pytest.mark.parametrize("name", EXTERNAL_RUNTIMES.values())
def test_a_runtime_that_is_loaded_by_name_is_there(name):
    module, _, attribute = name.partition(":")
    assert f" {attribute}" in Path(find_spec(module).origin).read_text("utf-8")


def test_the_result_is_the_stored_summary_and_names_no_language(out):
    result = run(replace(JOB, out=str(out), language="es", decimal_mark="."), ignore).result
    assert result == json.loads((out / "summary.json").read_bytes())
    assert not {"language", "decimal_mark"} & set(result["job"])
    assert encode(Summary.read(out).layers) == result["layers"]
