"""coppice:report"""

from __future__ import annotations

import os
import shutil
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterString,
    QgsProject,
)

from ...backend.contract.jobs import EstimateJob, ReportJob
from ...backend.contract.messages import Message
from ..dock.output import fresh_path
from ..layers.names import layer_name
from ..layout.pdf import MOST_SHEETS, print_report, sheets_left_out
from ..review.result import Result, read_summary
from ..review.sample import Sample, sample_path
from ..runtime.workers import WORKERS
from ..wording import say, tr
from .base import Parameters, is_set
from .figure_parameters import declare_forest, declare_permits, declare_stands
from .figures import FigureAlgorithm, Inputs, warn_if_temporary
from .main_thread import run_steps
from .parameters import declare_overwrite, declare_result
from .plots import Plots, declare_map, declare_points
from .relay import run_job


class ReportAlgorithm(FigureAlgorithm):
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
        declare_result(self)
        for name, label in (("TITLE", tr("Title")), ("AUTHOR", tr("Author"))):
            self.add(
                QgsProcessingParameterString(name, label, optional=True),
                tr("For the report's heading."),
            )
        declare_stands(self, optional=True)
        self.add(
            QgsProcessingParameterField(
                "NAME_FIELD", tr("Name field"), None, "STANDS", optional=True
            ),
            tr("Holds each stand's name. If not set, a field such as name, stand or id."),
        )
        self.add(
            QgsProcessingParameterBoolean("SHEETS", tr("One sheet a stand"), ReportJob.sheets),
            tr("A page to sign for each stand, even where nothing was found."),
        )
        declare_permits(self)
        declare_forest(self)
        self.add(
            QgsProcessingParameterBoolean("SAMPLES", tr("Include the labelled samples"), True),
            tr("The accuracy, from each sample that you have labelled in the Review tab."),
            rare=True,
        )
        declare_points(self, tr("Field plots"), optional=True)
        declare_map(self, tr("Map that the plots check"), optional=True)
        self.add(
            QgsProcessingParameterBoolean("WITH_PDF", tr("Also as a PDF"), True),
            tr("Without it, the report is only HTML, and has no layout."),
            rare=True,
        )
        self.add(
            QgsProcessingParameterBoolean("LOAD", tr("Add the layout to the project"), True),
            tr("Under Project > Layouts, to edit and export again."),
        )
        declare_overwrite(self, ReportJob.overwrite)
        # As a plain file: QGIS 3.44's batch dialog fails on an output of the HTML kind.
        self.addOutput(QgsProcessingOutputFile("OUTPUT", tr("Report")))
        out = QgsProcessingParameterFileDestination(
            "OUTPUT", tr("Report"), tr("HTML files (*.html)")
        )
        out.setHelp(tr("The PDF, and a folder of pictures, are saved beside it."))
        self.addParameter(out, createOutput=False)
        self.addOutput(QgsProcessingOutputFile("PDF", tr("PDF")))
        self.addOutput(QgsProcessingOutputString("LAYOUT", tr("The layout's name")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        super().copy_inputs(parameters, context)
        has_plots = is_set(parameters, "POINTS")
        self._plots = Plots.read(self, parameters, context) if has_plots else None

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        out = Path(self.output_path(parameters, context))
        # The layers' copies last, since the report quotes them. An earlier layout keeps its own.
        folder = fresh_path(out.parent, f"{out.stem}_files")
        inputs = Inputs(self, parameters, context, feedback, folder)
        pdf = out.with_suffix(".pdf") if inputs.switch("WITH_PDF") else None
        if pdf and os.path.exists(pdf) and not inputs.switch("OVERWRITE"):  # noqa: PTH110 (Path's may raise)
            raise QgsProcessingException(say(Message("file_exists", {"path": str(pdf)})))
        try:
            content = run_job(self._job(inputs, out, pdf is not None), feedback)["content"]
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        layout = _print(content, pdf, inputs) if pdf else None
        warn_if_temporary(out, feedback)
        return {"OUTPUT": str(out), "PDF": pdf and str(pdf), "LAYOUT": layout}

    def _job(self, inputs: Inputs, out: Path, with_pictures: bool) -> ReportJob:
        estimates = list(_samples(inputs)) if inputs.switch("SAMPLES") else []
        if self._plots is not None:
            estimates.append(self._plots.job(inputs.folder / "plots", inputs.feedback))
        return ReportJob(
            result=inputs.result(),
            out=str(out),
            title=inputs.text("TITLE"),
            author=inputs.text("AUTHOR"),
            stands=inputs.stands(),
            name_field=inputs.text("NAME_FIELD"),
            sheets=inputs.switch("SHEETS"),
            permits=inputs.permits(),
            cut_off=inputs.text("CUT_OFF"),
            forest=inputs.forest(),
            estimates=tuple(estimates),
            pictures=str(inputs.folder) if with_pictures else None,
            overwrite=inputs.switch("OVERWRITE"),
        )


def _samples(inputs: Inputs) -> Iterator[EstimateJob]:
    """Each is tried first, so that one with too few labels does not stop the report."""
    folder, feedback = Path(inputs.result()), inputs.feedback
    if (summary := read_summary(folder)) is None:
        return  # the backend says what is wrong with it
    result = Result.of(folder, summary)
    for entry in summary["layers"]:
        if not (path := sample_path(result, entry)).is_file():
            continue
        job = EstimateJob(str(folder / entry["path"]), str(path))
        try:
            if Sample(result, entry).is_for_another_map:
                raise QgsProcessingException(tr("It was drawn for an earlier map."))
            WORKERS.run(job, cancelled=feedback.isCanceled)
        except QgsProcessingException as error:
            warning = tr("The sample of {layer} is left out. {reason}")
            feedback.pushWarning(warning.format(layer=layer_name(entry), reason=error))
        else:
            yield job


def _print(content: dict[str, Any], path: Path, inputs: Inputs) -> str | None:
    load = inputs.switch("LOAD")

    def keep() -> bool:  # qgis_process may have no project, and one may close between steps
        return load and inputs.algorithm.open_project(inputs.context) is not None

    def steps() -> Generator[float, None, Any]:
        project = inputs.context.project() if keep() else QgsProject.instance()
        return (yield from print_report(content, path, project, keep))

    inputs.feedback.setProgressText(tr("Laying out the PDF"))
    layout = run_steps(steps(), inputs.feedback)
    if layout and sheets_left_out(content):
        warning = tr("The PDF has every sheet. The layout that you can edit has the first {count}.")
        inputs.feedback.pushWarning(warning.format(count=MOST_SHEETS))
    return layout
