"""A place to look at, and where its pictures come from."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import (
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
)

from ....backend.contract.jobs import PicturesJob
from ...credentials import redact
from ...layers.results import is_result
from ...review.result import Result

_SURROUNDINGS = 1.8  # the view's width, in the shape's
_SPARE = 1.25  # a picture's width in the view's, so that a nudge needs no new one


@dataclass(frozen=True)
class Place:
    shape: QgsGeometry
    dates: tuple[str, ...]
    least: int = 32  # of the result's pixels, across the view

    def view(self, result: Result) -> QgsRectangle:
        box = self.shape.boundingBox()
        span = max(_SURROUNDINGS * max(box.width(), box.height()), self.least * result.pixel)
        return QgsRectangle.fromCenterAndSize(box.center(), span, span)


def pictures_job(result: Result, dates: tuple[str, ...], view: QgsRectangle) -> PicturesJob:
    centre, span = view.center(), _SPARE * max(view.width(), view.height())
    return PicturesJob(str(result.folder), dates, (centre.x(), centre.y()), span)


def ground_of(job: PicturesJob) -> QgsRectangle:
    (x, y), half = job.centre, job.span / 2
    return QgsRectangle(x - half, y - half, x + half, y + half)


def project_layers(result: Result, date: str) -> list[QgsRasterLayer]:
    summary = result.summary
    dates = [entry["dates"][0] for entry in summary["layers"] if entry["kind"] == "vegetation"]
    image = summary["images"][dates.index(date)]
    names = {image["name"], *image["sources"]}
    names |= {given["name"] for given in summary["job"]["images"] if given["source"] in names}
    return [
        layer
        for layer in QgsProject.instance().mapLayers().values()
        if isinstance(layer, QgsRasterLayer)
        and layer.isValid()
        and not is_result(layer)
        and {redact(layer.name()), redact(layer.source())} & names
    ]
