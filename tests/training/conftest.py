from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

from coppice.backend.contract.events import Done
from coppice.backend.runner import run
from coppice.backend.training import loop

SAMPLE = Path(__file__).resolve().parents[2] / "resources/sample"


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture
def scene():
    return str(SAMPLE / "2019-07-01.tif")


@pytest.fixture
def other_date():
    return str(SAMPLE / "2018-07-01.tif")


@pytest.fixture
def finish():
    def result_of(job, emit=lambda event: None):
        outcome = run(job, emit)
        assert isinstance(outcome, Done), str(outcome.message)
        return outcome.result

    return result_of


@pytest.fixture
def unhurried(monkeypatch):
    """The clock never takes over, however busy the machine is."""
    monkeypatch.setattr(loop.time, "monotonic", lambda: 0.0)


@pytest.fixture
def save_shapes(tmp_path, scene):
    """Takes shapes in the sample's pixels, and writes them in degrees."""

    def save(shapes, name="labels.gpkg", **fields):
        with rasterio.open(scene) as file:

            def degrees(xy):
                x, y = file.transform @ xy.T
                return np.column_stack(rasterio.warp.transform(file.crs, "EPSG:4326", x, y))

            wkb = shapely.to_wkb(shapely.transform(np.array(shapes), degrees))
        columns = [np.array(v, object if isinstance(v[0], str) else None) for v in fields.values()]
        path = str(tmp_path / name)
        pyogrio.raw.write(
            path, wkb, columns, list(fields), geometry_type="Unknown", crs="EPSG:4326"
        )
        return path

    return save


@pytest.fixture
def rule_labels(tmp_path, scene):
    """A mask of the sample's dark green pixels: model-labelled, by a rule."""
    with rasterio.open(scene) as file:
        profile, (green, red) = file.profile, file.read((2, 3))
    path = tmp_path / "rule.tif"
    with rasterio.open(
        path, "w", **profile | {"count": 1, "dtype": "uint8", "nodata": 255}
    ) as file:
        file.write(((green < 560) & (red < 330)).astype("uint8"), 1)
    return str(path)


@pytest.fixture
def tiles(tmp_path):
    """Folders of made-up pictures with no georeference: rough dark woods in smooth fields."""
    rng = np.random.default_rng(0)
    for number in range(8):
        wood = np.zeros((128, 128), "uint8")
        top, left = rng.integers(0, 60, 2)
        wood[top : top + 64, left : left + 64] = 1
        for folder in ("images", "later"):
            light = np.where(
                wood, rng.uniform(0.2, 0.9, wood.shape), rng.uniform(1.2, 1.3, wood.shape)
            )
            colour = np.where(wood, np.array([70, 130, 60, 220])[:, None, None], 140)
            _save(tmp_path / folder / f"{number}.tif", (light * colour).astype("uint8"))
        _save(tmp_path / "labels" / f"{number}.tif", wood[None])
    return {folder: str(tmp_path / folder) for folder in ("images", "labels", "later")}


def _save(path, values):
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(path, "w", "GTiff", 128, 128, len(values), dtype="uint8") as file:
        file.write(values)
