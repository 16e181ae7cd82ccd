"""coppice:card"""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterString,
)

from ...backend.contract.jobs import CardJob
from ...backend.contract.jobs.mapping import UNITS
from ..layers.training import remember
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters
from .parameters import choice, declare_overwrite, number, whole_number
from .relay import run_job


class CardAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "card"

    def displayName(self) -> str:
        return tr("Fill in a model's card")

    def tags(self) -> list[str]:
        return tr("onnx,model,import,segmentation,own").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Makes an ONNX segmenter from elsewhere into a model that Coppice maps with. Its "
            "author's notes say what it was trained on.\n"
            "It writes a new file, which the Map tab then offers, and never alters yours. A "
            "Deepness segmentation model needs no card."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add(
            QgsProcessingParameterFile("MODEL", tr("ONNX segmenter"), extension="onnx"),
            tr("It takes one image, and gives a map of classes."),
        )
        self.add(
            QgsProcessingParameterString("BANDS", tr("Bands"), CardJob.bands),
            tr("Its input channels in order, from blue, green, red, nir, swir1 and swir2."),
        )
        self.add(
            choice("UNITS", tr("Imagery"), UNITS, CardJob.units),
            tr("Aerial and drone imagery is a picture. Satellite products are reflectance."),
        )
        resolution = number("RESOLUTION", tr("Pixel size (m)"), None, 0.001)
        resolution.setFlags(resolution.flags() & ~QgsProcessingParameterFile.Flag.FlagOptional)
        resolution.setGuiDefaultValueOverride(0.5)  # else the dialog offers the minimum, 1 mm
        self.add(resolution, tr("That which it was made for. Finer imagery is averaged down."))
        for name, label, tip in (
            ("MEAN", tr("Mean"), tr("Taken from each band, as in 0.485; 0.456; 0.406.")),
            ("STD", tr("Standard deviation"), tr("Each band is then divided by this.")),
            (
                "CLASSES",
                tr("Classes that are vegetation"),
                tr("Their numbers, from 0, separated by commas. A lone channel needs none."),
            ),
            ("LICENCE", tr("Licence"), tr("For the card, and so for reports.")),
        ):
            self.add(QgsProcessingParameterString(name, label, optional=True), tip)
        self.add(
            number("SCALE", tr("Value of white"), CardJob.scale, 0.001),
            tr("Such as 1 or 255, before the mean is taken off. If not set, it is worked out."),
            rare=True,
        )
        self.add(
            number("THRESHOLD", tr("Threshold"), CardJob.threshold, 0.001, 0.999),
            tr("The probability over which a lone channel means vegetation."),
            rare=True,
        )
        self.add(
            whole_number("TILE", tr("Tile side (pixels)"), CardJob.tile, 32),
            tr("Only where the file leaves it open."),
            rare=True,
        )
        declare_overwrite(self, CardJob.overwrite)
        self.add(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Model"), tr("Models (*.onnx)")),
            tr("The segmenter with its card."),
        )

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        tile = self.optional_number(parameters, "TILE", context)
        job = CardJob(
            model=self.parameterAsFile(parameters, "MODEL", context),
            out=self.output_path(parameters, context),
            resolution=self.parameterAsDouble(parameters, "RESOLUTION", context),
            bands=self.parameterAsString(parameters, "BANDS", context),
            units=self.parameterAsEnumString(parameters, "UNITS", context),
            scale=self.optional_number(parameters, "SCALE", context),
            mean=self._numbers(parameters, "MEAN", context),
            std=self._numbers(parameters, "STD", context),
            classes=self.optional_text(parameters, "CLASSES", context),
            threshold=self.parameterAsDouble(parameters, "THRESHOLD", context),
            tile=None if tile is None else round(tile),
            licence=self.optional_text(parameters, "LICENCE", context) or "",
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )
        self._path = run_job(job, feedback)["path"]
        return {"OUTPUT": self._path}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        remember(self._path)
        return {"OUTPUT": self._path}

    def _numbers(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> tuple[float, ...]:
        text = self.optional_text(parameters, name, context) or ""
        # Between semicolons, a comma marks the decimals.
        parts = text.replace(",", ".").split(";") if ";" in text else text.split(",")
        try:
            return tuple(map(float, parts)) if text else ()
        except ValueError:
            problem = tr("{parameter}: give a number for each band, as in 0.5; 0.5; 0.5.")
            label = self.parameterDefinition(name).description()
            raise QgsProcessingException(problem.format(parameter=label)) from None
