"""coppice:report"""

from __future__ import annotations

import os
import shutil
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProject,
)

from ...backend.contract.codec import decode
from ...backend.contract.jobs import EstimateJob, ReportJob
from ...backend.contract.messages import Message
from ...backend.contract.results.report import Document, ReportResult
from ..layers.names import layer_name
from ..layout.pdf import MOST_SHEETS, print_report, sheets_left_out
from ..paths import fresh_path
from ..review.result import read_summary
from ..review.sample import SampleFile, sample_path
from ..runtime.workers import WORKERS
from ..wording import say, tr
from .base import Parameters, is_set
from .feedback import run_job
from .main_thread import run_steps
from .options import JobAlgorithm, Request, add_option, help_of, label_of
from .plots import Plots, declare_optional_map, declare_points
from .scratch import warn_if_temporary


class ReportAlgorithm(JobAlgorithm[ReportJob]):
    job_type = ReportJob

    def name(self) -> str:
        return "report"

    def displayName(self) -> str:
        return tr("Write the report")

    def tags(self) -> list[str]:
        return tr("pdf,html,layout,sign,stands,permits,accuracy").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Writes a report to sign: the hectares that count, a map, pictures of the largest "
            "patches, your stands and permits, what was not assessed, the accuracy where you "
            "measured it, and the settings that repeat the run.\n"
            "It is one HTML file, and a PDF of the same name. The PDF's layout is added to the "
            "project, where you can edit it and export it again. A folder beside the report holds "
            "the layout's pictures and copies of your layers."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_options("result", "title", "author", "stands", "radius")
        name_field = self.option("name_field")
        add_option(
            self,
            name_field,
            QgsProcessingParameterField(
                "NAME_FIELD", label_of(name_field), None, "STANDS", optional=True
            ),
        )
        self.add_other_options()
        self.add(
            QgsProcessingParameterBoolean("SAMPLES", tr("Include the labelled samples"), True),
            tr("The accuracy, from each sample that you have labelled in the Review tab."),
            advanced=True,
        )
        declare_points(self, tr("Field plots"), optional=True)
        declare_optional_map(self, tr("Map that the plots check"))
        self.add(
            QgsProcessingParameterBoolean("WITH_PDF", tr("Also as a PDF"), True),
            tr("Without it, the report is only HTML, and has no layout."),
            advanced=True,
        )
        self.add(
            QgsProcessingParameterBoolean("LOAD", tr("Add the layout to the project"), True),
            tr("Under Project > Layouts, to edit and export again."),
        )
        self.add_options("overwrite")
        self._add_outputs()

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        has_plots = is_set(parameters, "POINTS")
        self._plots = Plots.read(self, parameters, context) if has_plots else None

    def execute(self, request: Request) -> Parameters:
        parameters, context = request.parameters, request.context
        out = Path(self.output_path(parameters, context))
        pdf = out.with_suffix(".pdf") if self.is_ticked(parameters, "WITH_PDF", context) else None
        may_replace = self.is_ticked(parameters, "OVERWRITE", context)
        if pdf and os.path.exists(pdf) and not may_replace:  # noqa: PTH110 (Path's may raise)
            raise QgsProcessingException(say(Message("file_exists", {"path": str(pdf)})))

        # The report quotes the layers' copies, so they are kept, apart from an earlier layout's.
        request = replace(request, folder=fresh_path(out.parent, f"{out.stem}_files"))
        try:
            pictures = str(request.folder) if pdf else None
            job = self.read_job(request, out=str(out), pictures=pictures)
            job = replace(job, estimates=tuple(self._estimates(Path(job.result), request)))
            report = decode(ReportResult, run_job(job, request.feedback))
        except BaseException:
            shutil.rmtree(request.folder, ignore_errors=True)
            raise
        layout = self._print(report.content, pdf, request) if pdf else None
        warn_if_temporary(out, request.feedback)
        return {"OUTPUT": str(out), "PDF": pdf and str(pdf), "LAYOUT": layout}

    def _add_outputs(self) -> None:
        field = self.option("out")
        # As a plain file: QGIS 3.44's batch dialog fails on an output of the HTML kind.
        self.addOutput(QgsProcessingOutputFile("OUTPUT", label_of(field)))
        out = QgsProcessingParameterFileDestination(
            "OUTPUT", label_of(field), tr("HTML files (*.html)")
        )
        out.setHelp(help_of(field))
        self.addParameter(out, createOutput=False)
        self.addOutput(QgsProcessingOutputFile("PDF", tr("PDF")))
        self.addOutput(QgsProcessingOutputString("LAYOUT", tr("The layout's name")))

    def _estimates(self, result: Path, request: Request) -> Iterator[EstimateJob]:
        if self.is_ticked(request.parameters, "SAMPLES", request.context):
            yield from _labelled_samples(result, request.feedback)
        if (plots := self._plots) is not None:
            points = plots.write(request.folder / "plots", request.feedback)
            yield EstimateJob(plots.map, points, plots.field, plots.crs)

    def _print(self, content: Document, path: Path, request: Request) -> str | None:
        """Write the PDF. Returns the name of its layout, if that was added to the project."""
        context, feedback = request.context, request.feedback
        load = self.is_ticked(request.parameters, "LOAD", context)

        def keep() -> bool:  # qgis_process may have no project, and one may close between steps
            return load and self.open_project(context) is not None

        def steps() -> Generator[float, None, str | None]:
            project = context.project() if keep() else QgsProject.instance()
            return (yield from print_report(content, path, project, keep))

        feedback.setProgressText(tr("Laying out the PDF"))
        layout = run_steps(steps(), feedback)
        if layout and sheets_left_out(content):
            warning = tr(
                "The PDF has every sheet. The layout that you can edit has the first {count}."
            )
            feedback.pushWarning(warning.format(count=MOST_SHEETS))
        return layout


def _labelled_samples(folder: Path, feedback: QgsProcessingFeedback) -> Iterator[EstimateJob]:
    """Each is tried first, so that one with too few labels does not stop the report."""
    summary = read_summary(folder)
    if summary is None:
        return  # the backend says what is wrong with it
    for layer in summary.layers:
        path = sample_path(folder, layer)
        if not path.is_file():
            continue
        job = EstimateJob(str(folder / layer.path), str(path))
        try:
            if SampleFile(folder, layer).is_for_another_map:
                raise QgsProcessingException(tr("It was drawn for an earlier map."))
            WORKERS.run(job, cancelled=feedback.isCanceled)
        except QgsProcessingException as error:
            warning = tr("The sample of {layer} is left out. {reason}")
            feedback.pushWarning(warning.format(layer=layer_name(layer), reason=error))
        else:
            yield job
