import pytest

from coppice.backend.contract.messages import redact
from coppice.backend.imagery.bands import roles_from_names
from coppice.backend.io.dates import find_date


@pytest.mark.parametrize(
    ("names", "hint", "roles"),
    [
        ("B02|B03|B04|B8A|B08|B11|SCL", "", "blue green red - nir swir1 scl"),
        ("B4|B3|B2|B8", "", "red green blue nir"),
        ("SR_B2|SR_B3|SR_B4|SR_B5", "", "blue green red nir"),
        ("SR_B1|SR_B2|SR_B3|SR_B4|SR_B5|ST_B6|SR_B7", "", "blue green red nir swir1 - swir2"),
        ("SR_B1|SR_B2|SR_B3|SR_B4|SR_B5|SR_B6|QA_PIXEL", "", "- blue green red nir swir1 qa_pixel"),
        ("B1|B2|B3|B4", "LT05_stack.tif", "blue green red nir"),
        ("Band 1|Band 2|Band 3|Band 4", "", "- - - -"),
        ("Band 1 (Blue)|Green|Red edge|Red (665 nm)|Near-infrared", "", "blue green - red nir"),
        ("B4, central wavelength 665 nm|B3, central wavelength 560 nm|B8", "", "red green nir"),
    ],
)
def test_band_names(names, hint, roles):
    assert " ".join(role or "-" for role in roles_from_names(names.split("|"), hint)) == roles


@pytest.mark.parametrize(
    ("path", "tags", "date"),
    [
        ("/a/T35TLL_20190701T092031_B04.tif", {}, "2019-07-01"),
        ("/a/flight 2021_03_09.tif", {}, "2021-03-09"),
        ("/a/riverside_2016.tif", {"TIFFTAG_DATETIME": "2024:01:01 10:00:00"}, "2016"),
        ("/a/x_2016.tif", {"ACQUISITIONDATETIME": "2016-05-02 10:00"}, "2016-05-02"),
        ("/2022/images/07.jpg", {}, "2022"),
        ("/survey 2024/before.tif", {}, None),
        ("/a/20159.tif", {}, None),
        ("/a/mean_2015_2020.tif", {}, None),
    ],
)
def test_dates(path, tags, date):
    assert find_date(path.rpartition("/")[2], path, tags) == date


@pytest.mark.parametrize(
    "source",
    [
        "https://ann:s3cret@example.org/a.tif",
        "/vsicurl/https://example.org/a.tif?se=2030&sig=s3cret",
        "PG:dbname=forest user=ann password='a s3cret' table=a",
    ],
)
def test_credentials_are_removed(source):
    assert "s3cret" not in redact(f"'{source}' cannot be opened")
