"""A job's options become Processing parameters, with no code of their own."""

from dataclasses import dataclass
from typing import Annotated, Optional

import pytest
from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsVectorLayer

from coppice.backend.contract.jobs import MapJob
from coppice.backend.contract.options import Option, Source, options_of
from coppice.plugin.processing.map import MapAlgorithm
from coppice.plugin.processing.options import JobAlgorithm
from coppice.plugin.resources import SAMPLE


@dataclass(frozen=True)
class SmoothedJob(MapJob):
    smoothing: Annotated[
        float, Option("Smoothing (m)", "Rounds the edges.", limits=(0, 50), advanced=True)
    ] = 1.0
    water: Annotated[
        Optional[str], Option("Water", "It is never mapped.", source=Source.POLYGONS)
    ] = None


class SmoothedAlgorithm(MapAlgorithm):
    job_type = SmoothedJob

    def execute(self, request):
        job = self.read_settings(request)
        water = job.water and QgsVectorLayer(job.water).featureCount()
        return {"SMOOTHING": job.smoothing, "WATER": water}


@pytest.fixture
def algorithm():
    return SmoothedAlgorithm().create()


def test_a_new_option_is_a_parameter(algorithm):
    parameter = algorithm.parameterDefinition("SMOOTHING")
    assert (parameter.description(), parameter.help()) == ("Smoothing (m)", "Rounds the edges.")
    assert (parameter.minimum(), parameter.defaultValue(), parameter.maximum()) == (0, 1, 50)
    assert parameter.flags() & parameter.Flag.FlagAdvanced
    names = [each.name() for each in algorithm.parameterDefinitions()]
    assert names[-5:] == ["SMOOTHING", "WATER", "OVERWRITE", "LOAD", "OUTPUT"]


def test_a_new_option_reaches_the_job(algorithm, tmp_path):
    def run(**more):
        parameters = {"PRODUCTS": str(SAMPLE), "OUTPUT": str(tmp_path), "LOAD": False, **more}
        return algorithm.run(parameters, QgsProcessingContext(), QgsProcessingFeedback())[0]

    stands = str(SAMPLE / "stands.geojson")
    assert run() == {"SMOOTHING": 1, "WATER": None}
    assert run(SMOOTHING="2,5", WATER=stands) == {
        "SMOOTHING": 2.5,
        "WATER": QgsVectorLayer(stands).featureCount(),
    }


def test_every_labelled_option_has_its_parameter(plugin):
    for algorithm in plugin.provider.algorithms():
        if isinstance(algorithm, JobAlgorithm):
            fields = options_of(algorithm.job_type).values()
            wanted = {field.parameter for field in fields if field.option.label}
            assert wanted <= {each.name() for each in algorithm.parameterDefinitions()}
