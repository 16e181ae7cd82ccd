"""The algorithms that check a map: by a sample of points, or against a whole reference."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterVectorDestination,
    QgsProject,
    QgsVectorLayer,
)

from ...backend.contract.codec import decode, encode
from ...backend.contract.jobs import EstimateJob, EvaluateJob, SampleJob
from ...backend.contract.results.accuracy import Evaluation
from ...backend.contract.results.estimation import AreaEstimate, Sample
from ..layers.analysis import add_outcomes
from ..sources.labels import LabelCopy, mask_labels
from ..sources.vectors import AreaPolygons
from ..wording import decimal, hectares, tr
from .base import Parameters
from .feedback import run_job
from .options import JobAlgorithm, Request, add_option, label_of
from .plots import Plots, declare_points, read_map
from .redaction import AnyLayerParameter


class SampleAlgorithm(JobAlgorithm[SampleJob]):
    job_type = SampleJob
    own_inputs = ("map",)

    def name(self) -> str:
        return "sample"

    def displayName(self) -> str:
        return tr("Draw a sample to check")

    def tags(self) -> list[str]:
        return tr("accuracy,stratified,random,points,olofsson,validation").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Draws random points in each class of a map, as many as the margin that you want "
            "needs. They come in random order, with nothing that tells the map's answer.\n"
            "Fill in each point's reference with what is really there, from the top down. Then "
            "run 'Estimate area and accuracy'."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_other_options()
        self.add_options("overwrite")
        out, points = self.option("out"), QgsProcessing.SourceType.TypeVectorPoint
        add_option(
            self, out, QgsProcessingParameterVectorDestination("OUTPUT", label_of(out), points)
        )
        self.addOutput(QgsProcessingOutputNumber("POINTS", tr("Number of points")))
        self.addOutput(QgsProcessingOutputNumber("EXPECTED_MARGIN", tr("Margin to expect (%)")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._map = read_map(self, parameters, context)

    def execute(self, request: Request) -> Parameters:
        out = Path(self.parameterAsOutputLayer(request.parameters, "OUTPUT", request.context))
        job = self.read_job(request, map=self._map, out=str(out.absolute()))
        sample = decode(Sample, run_job(job, request.feedback))
        for stratum in sample.strata:
            line = tr("Class {value}: {points} points on {area} ha")
            area = hectares(stratum.mapped_hectares)
            request.feedback.pushInfo(
                line.format(value=stratum.value, points=stratum.points, area=area)
            )
        return {"OUTPUT": sample.path, "POINTS": sample.count, "EXPECTED_MARGIN": sample.margin}


class EstimateAlgorithm(JobAlgorithm[EstimateJob]):
    job_type = EstimateJob
    own_inputs = ("map",)

    def name(self) -> str:
        return "estimate"

    def displayName(self) -> str:
        return tr("Estimate area and accuracy")

    def tags(self) -> list[str]:
        return tr("accuracy,confidence interval,olofsson,plots,validation").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Corrects a map's hectares by labelled points, and gives each class a 95% interval, "
            "by the method of Olofsson et al. (2014).\n"
            "User's accuracy is how much of what was mapped is real. Producer's accuracy is how "
            "much of what is real was mapped.\n"
            "The points are a sample that you have labelled, or your own field plots. Each of the "
            "map's classes needs at least 2. The figures are in the log."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_options("map")
        declare_points(self, label_of(self.option("points")))
        self.add_other_options()
        self.addOutput(QgsProcessingOutputString("ESTIMATE", tr("The estimate, as JSON")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._plots = Plots.read(self, parameters, context)

    def execute(self, request: Request) -> Parameters:
        plots = self._plots
        points = plots.write(request.folder, request.feedback)
        job = self.read_job(request, map=plots.map, points=points, field=plots.field, crs=plots.crs)
        estimate = decode(AreaEstimate, run_job(job, request.feedback))
        for line in _estimate_lines(estimate):
            request.feedback.pushInfo(line)
        return {"ESTIMATE": json.dumps(encode(estimate))}


class EvaluateAlgorithm(JobAlgorithm[EvaluateJob]):
    job_type = EvaluateJob
    own_inputs = ("area",)

    def name(self) -> str:
        return "evaluate"

    def displayName(self) -> str:
        return tr("Score a map against a reference")

    def tags(self) -> list[str]:
        return tr("evaluate,accuracy,precision,recall,iou,validation,hansen").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Compares any map with a raster or vector reference, on any grid. It gives scores by "
            "pixel, by segment and within a distance, a precision-recall curve, and a layer of "
            "hits, misses and false alarms.\n"
            "Ground that either leaves unknown is not scored."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_options("prediction", "values")
        reference = self.option("reference")
        add_option(self, reference, AnyLayerParameter("REFERENCE", label_of(reference)))
        self.add_options("field", "reference_values", "area", "tolerance", "beta", "scores")
        self.add_load()
        self.add_options("overwrite", "layer")
        self.add_other_options()
        for name, label in _score_labels().items():
            self.addOutput(QgsProcessingOutputNumber(name.upper(), label))
        self.addOutput(QgsProcessingOutputString("EVALUATION", tr("Every score, as JSON")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        layer = self.checked_layer(
            "REFERENCE", self.parameterAsLayer(parameters, "REFERENCE", context)
        )
        self._reference: LabelCopy | str
        if isinstance(layer, QgsVectorLayer):
            field = self.optional_text(parameters, "FIELD", context)
            values = self.optional_text(parameters, "REFERENCE_VALUES", context)
            self._reference = LabelCopy.of(layer, layer.crs(), field, values)
        else:
            self._reference = mask_labels(layer, None).source
        self._area = self.features(parameters, "AREA", context)

    def execute(self, request: Request) -> Parameters:
        feedback = request.feedback
        job = self._read_with_reference(request)
        if self._area is not None:
            path, _ = AreaPolygons(self._area.geometries(), self._area.crs).write(
                request.folder, feedback
            )
            job = replace(job, area=str(path))
        evaluation = decode(Evaluation, run_job(job, feedback))

        outputs = {
            "OUTPUT": job.layer,
            "PAGE": job.page,
            "EVALUATION": json.dumps(encode(evaluation)),
        }
        for name, label in _score_labels().items():
            score = getattr(evaluation, name)
            outputs[name.upper()] = score
            if score is not None:
                feedback.pushInfo(
                    tr("{score}: {value}").format(score=label, value=decimal(score, 3))
                )
        return outputs

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        add_outcomes(project, self.results["OUTPUT"])

    def _read_with_reference(self, request: Request) -> EvaluateJob:
        if isinstance(self._reference, str):
            return self.read_job(request, reference=self._reference)
        labels, _ = self._reference.write(request.folder / "reference", request.feedback)
        return self.read_job(
            request, reference=labels.source, field=labels.field, reference_values=labels.vegetation
        )


def _estimate_lines(estimate: AreaEstimate) -> Iterator[str]:
    for row in estimate.classes:
        yield tr(
            "Class {value}: {hectares} ± {ci95} ha, where the map has {mapped_hectares} ha. "
            "User's accuracy {users}, producer's {producers}."
        ).format(
            value=row.value,
            hectares=hectares(row.hectares),
            ci95=hectares(row.ci95),
            mapped_hectares=hectares(row.mapped_hectares),
            users=_accuracy(row.users_accuracy, row.users_ci95),
            producers=_accuracy(row.producers_accuracy, row.producers_ci95),
        )
    yield tr("Overall accuracy {overall}, from {count} points. Intervals are 95%.").format(
        overall=_accuracy(estimate.overall_accuracy, estimate.overall_ci95), count=estimate.points
    )


def _accuracy(share: float | None, ci95: float | None) -> str:
    if share is None or ci95 is None:
        return tr("unknown")
    text = tr("{share}% ± {interval}%")
    return text.format(share=decimal(100 * share, 1), interval=decimal(100 * ci95, 1))


def _score_labels() -> dict[str, str]:
    """By the fields of `Evaluation` that are also outputs."""
    return {
        "precision": tr("Precision"),
        "recall": tr("Recall"),
        "f1": tr("F1"),
        "f_beta": tr("F-beta"),
        "iou": tr("IoU"),
        "miou": tr("Two-class mIoU"),
        "accuracy": tr("Accuracy"),
        "segment_precision": tr("Precision by segment"),
        "segment_recall": tr("Recall by segment"),
        "segment_f1": tr("F1 by segment"),
        "tolerant_precision": tr("Precision within the tolerance"),
        "tolerant_recall": tr("Recall within the tolerance"),
        "tolerant_f1": tr("F1 within the tolerance"),
        "average_precision": tr("Average precision"),
        "hit_hectares": tr("Hits (ha)"),
        "miss_hectares": tr("Misses (ha)"),
        "false_alarm_hectares": tr("False alarms (ha)"),
    }
