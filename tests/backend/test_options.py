"""An option is declared once, on its job's field, and everything else follows."""

import json
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Annotated, get_args

import pytest

from coppice.backend.cli import build_parser, main
from coppice.backend.cli.arguments import read_job
from coppice.backend.cli.commands import COMMANDS
from coppice.backend.contract import jobs
from coppice.backend.contract.codec import encode
from coppice.backend.contract.errors import CoppiceError
from coppice.backend.contract.jobs import Forest, Image, MapJob, Permits, ReportJob, Stands
from coppice.backend.contract.options import Option, options_of
from coppice.backend.contract.settings import check_settings, settings_of
from coppice.backend.inference.store import resume_key
from coppice.backend.report.commands import map_command
from coppice.backend.report.provenance import option_rows

IMAGES = (Image("a.tif"),)


@dataclass(frozen=True)
class SmoothedJob(MapJob):
    edge_smoothing: Annotated[
        float, Option("Smoothing (%)", "Rounds the edges.", limits=(0, 50))
    ] = 0.0


@pytest.fixture
def smoothed_command(monkeypatch):
    monkeypatch.setitem(COMMANDS, "map", replace(COMMANDS["map"], job_type=SmoothedJob))


def test_a_new_option_is_on_the_command_line(smoothed_command, capsys):
    args = build_parser().parse_args(["map", "a.tif", "--out", "o", "--edge-smoothing", "2,5"])
    assert read_job(args, images=IMAGES) == SmoothedJob(IMAGES, "o", edge_smoothing=2.5)
    with pytest.raises(SystemExit):
        main(["map", "--help"])
    shown = " ".join(capsys.readouterr().out.split())
    assert "Smoothing (%). Rounds the edges. (default: 0.0)" in shown


def test_a_new_option_is_checked():
    check_settings(SmoothedJob(IMAGES, "o", edge_smoothing=50))
    with pytest.raises(CoppiceError, match=r"edge smoothing cannot be 51\. .* from 0 to 50"):
        check_settings(SmoothedJob(IMAGES, "o", edge_smoothing=51))


def test_a_new_option_is_in_the_report():
    job = SmoothedJob(IMAGES, "o", edge_smoothing=2.5)
    assert option_rows(job) == [("Smoothing (%)", "2.5")]
    assert map_command(job) == "coppice map a.tif --edge-smoothing 2.5 --out o-repeat"


def test_a_new_option_is_in_the_resume_key():
    def key(job):
        return resume_key(job, SimpleNamespace(fingerprint=bytes), [], [])

    job = SmoothedJob(IMAGES, "o")
    assert key(replace(job, edge_smoothing=1)) != key(job)
    same_tiles = replace(job, out="p", area="a.gpkg", min_area=1, threads=1, overwrite=True)
    assert key(same_tiles) == key(job)


@pytest.mark.parametrize(
    ("command", "job"),
    [
        ("report", ReportJob("r", "o", "-5 ha", stands=Stands("s", 2.0), sheets=True)),
        ("report", ReportJob("r", "o", permits=Permits("p", "-"), forest=Forest(min_cover=10.0))),
        ("permits", jobs.PermitsJob("r", "o", Permits("p"), overwrite=True)),
        ("export", jobs.ExportJob("r", "o", ("green_up", "clearing"))),
        ("card", jobs.CardJob("m", "o", 0.5, mean=(-0.4, 0.5), tile=256)),
    ],
)
def test_the_words_of_the_settings_make_the_same_job(command, job):
    settings = sorted(settings_of(job), key=lambda setting: not setting.field.option.positional)
    words = [word for setting in settings for word in setting.words()]
    assert read_job(build_parser().parse_args([command, *words])) == job


@pytest.mark.parametrize("job_type", get_args(jobs.Job))
def test_each_declaration_is_sound(job_type):
    fields = options_of(job_type).values()
    assert len({field.parameter for field in fields}) == len(fields)
    for field in fields:
        option = field.option
        assert bool(option.label) == bool(option.help)
        if option.limits and field.default is not None:
            assert option.limits[0] <= field.default <= option.limits[1]
        if option.choices and field.default is not None:
            assert set(field.default if field.is_list else [field.default]) <= set(option.choices)


def test_a_map_is_sent_with_its_language_and_stored_without():
    job = MapJob(IMAGES, "o", measured=(0.7, 0.6), language="es", decimal_mark=",")
    assert jobs.from_json(jobs.to_json(job)) == job
    assert json.loads(jobs.to_json(job)).keys() - encode(job).keys() == {
        "type",
        "language",
        "decimal_mark",
    }
