"""Makes a job's options into Processing parameters, and reads them back into the job.

The dock takes its labels, tips and limits from these parameters.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...backend.contract.jobs import AUTO
from ...backend.contract.options import AnyJob, OptionField, Source, build_job, options_of
from ..sources.labels import mask_labels
from ..sources.vectors import FeatureCopy
from ..wording import language, tr
from .base import CoppiceAlgorithm, Parameters, is_set
from .redaction import FeaturesParameter, RasterParameter
from .scratch import scratch_folder

FORMAT_NAMES = {".gpx": "GPX", ".kml": "KML", ".geojson": "GeoJSON", ".html": "HTML"}
_POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
_GEOMETRIES = {
    Source.POLYGONS: [_POLYGONS],
    Source.POLYGONS_OR_POINTS: [_POLYGONS, QgsProcessing.SourceType.TypeVectorPoint],
}
_LARGEST_INT = 2**31 - 1  # that Qt's spin box holds


@dataclass(frozen=True)
class Request:
    """One run of an algorithm."""

    parameters: Parameters
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback
    folder: Path  # for copies of layers


class JobAlgorithm(CoppiceAlgorithm, Generic[AnyJob]):
    """An algorithm whose parameters are the options of `job_type`.

    `initAlgorithm` names options only to put them in order. It must call `add_other_options`,
    which is how a new option gets its parameter.
    """

    job_type: type[AnyJob]
    own_inputs: tuple[str, ...] = ()  # the options that a subclass reads for itself

    def execute(self, request: Request) -> Parameters:
        """Run the job, and return the algorithm's outputs."""
        raise NotImplementedError

    def option(self, name: str) -> OptionField:
        return options_of(self.job_type)[name]

    def add_options(self, *names: str) -> None:
        fields = options_of(self.job_type)
        for name in names:
            add_option(self, fields[name])

    def add_other_options(self) -> None:
        """Add those that have no parameter yet, but for OVERWRITE and OUTPUT, which come last."""
        for field in self._offered_options():
            is_last = field.parameter in ("OVERWRITE", "OUTPUT")
            if not is_last and self.parameterDefinition(field.parameter) is None:
                add_option(self, field)

    def add_load(self) -> None:
        self.add(
            QgsProcessingParameterBoolean("LOAD", tr("Add the result to the project"), True),
            tr("Styled, at the top of the Layers panel."),
        )

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        self._rasters: dict[str, str] = {}
        self._features: dict[str, FeatureCopy | None] = {}
        for field in self._options_to_read():
            name = field.parameter
            if field.option.source in _GEOMETRIES:
                self._features[name] = self.features(parameters, name, context)
            elif field.option.source is Source.RASTER and (
                field.is_required or is_set(parameters, name)
            ):
                layer = self.checked_layer(
                    name, self.parameterAsRasterLayer(parameters, name, context)
                )
                self._rasters[name] = mask_labels(layer, None).source
        return super().prepareAlgorithm(parameters, context, feedback)

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        with scratch_folder() as folder:
            return self.execute(Request(parameters, context, feedback, folder))

    def read_job(self, request: Request, **inputs: object) -> AnyJob:
        """The job, from its options and the `inputs` that the caller has read.

        Call it once: it claims the output, and writes the layers into the request's folder.
        """
        values = {
            field.name: self._read_option(field, request)
            for field in self._options_to_read()
            if field.path[0] not in inputs
        }
        return build_job(self.job_type, values, **inputs)

    def _offered_options(self) -> list[OptionField]:
        return [field for field in options_of(self.job_type).values() if field.option.label]

    def _options_to_read(self) -> list[OptionField]:
        return [field for field in self._offered_options() if field.name not in self.own_inputs]

    def _read_option(self, field: OptionField, request: Request) -> object:
        """None leaves the job's default."""
        if field.option.source is not None:
            return self._read_path(field, request)
        given = request.parameters, field.parameter, request.context
        if field.value_type is bool:
            return self.parameterAsBoolean(*given)
        if field.option.choices and field.is_list:
            return self.parameterAsEnumStrings(*given)
        if field.option.choices:
            chosen = self.parameterAsEnumString(*given)
            return chosen if chosen in field.option.choices else None
        if field.is_list:
            return self._read_list(field, self.optional_text(*given))
        if field.value_type is str:
            return self.optional_text(*given)
        if not field.is_required and not is_set(request.parameters, field.parameter):
            return None
        number = self.parameterAsDouble(*given)
        return round(number) if field.value_type is int else number

    def _read_path(self, field: OptionField, request: Request) -> str | None:
        name, source = field.parameter, field.option.source
        if name == "OUTPUT":
            return self.output_path(request.parameters, request.context)
        if source is Source.RASTER:
            return self._rasters.get(name)
        if source in _GEOMETRIES:
            copy = self._features.pop(name)
            return (
                None if copy is None else copy.write(request.folder / field.name, request.feedback)
            )
        is_new = source in (Source.NEW_FILE, Source.NEW_FOLDER)
        read = self.parameterAsFileOutput if is_new else self.parameterAsFile
        path = read(request.parameters, name, request.context)
        return str(Path(path).absolute()) if path or field.is_required else None

    def _read_list(self, field: OptionField, text: str | None) -> list[Any] | None:
        if text is None:
            return None
        # Between semicolons, a comma marks the decimals.
        parts = text.replace(",", ".").split(";") if ";" in text else text.split(",")
        try:
            return [field.value_type(part) for part in parts]
        except ValueError:
            problem = tr("{parameter}: give a number for each band, as in 0.5; 0.5; 0.5.")
            raise QgsProcessingException(problem.format(parameter=label_of(field))) from None


def add_option(
    algorithm: CoppiceAlgorithm,
    field: OptionField,
    parameter: QgsProcessingParameterDefinition | None = None,
) -> None:
    """Give a `parameter` where the option needs a type that its declaration can't say."""
    if parameter is None:
        parameter = _make_parameter(field)
    algorithm.add(parameter, help_of(field), field.option.advanced)


def label_of(field: OptionField) -> str:
    return field.label(language())


def help_of(field: OptionField) -> str:
    return language().translate(field.option.help)


def _make_parameter(field: OptionField) -> QgsProcessingParameterDefinition:
    name, label, default = field.parameter, label_of(field), field.default
    if field.option.source is not None:
        return _path_parameter(field)
    if field.value_type is bool:
        return QgsProcessingParameterBoolean(name, label, default)
    if field.option.choices:
        return _choice_parameter(field)
    if field.value_type is not str and not field.is_list:
        return _number_parameter(field)
    text = ",".join(map(str, default or ())) if field.is_list else default
    is_optional = not text and not field.is_required
    return QgsProcessingParameterString(name, label, text or None, optional=is_optional)


def _choice_parameter(field: OptionField) -> QgsProcessingParameterEnum:
    choices, default = list(field.option.choices), field.default
    if default is None:  # a list has no empty row to stand for it
        choices, default = [AUTO, *choices], AUTO
    return QgsProcessingParameterEnum(
        field.parameter,
        label_of(field),
        choices,
        allowMultiple=field.is_list,
        defaultValue=list(default) if field.is_list else default,
        usesStaticStrings=True,
    )


def _number_parameter(field: OptionField) -> QgsProcessingParameterNumber:
    types = QgsProcessingParameterNumber.Type
    parameter = QgsProcessingParameterNumber(
        field.parameter,
        label_of(field),
        types.Integer if field.value_type is int else types.Double,
        field.default,
        optional=field.default is None and not field.is_required,
    )
    if field.option.limits is not None:
        least, most = field.option.limits
        parameter.setMinimum(least)
        parameter.setMaximum(min(most, _LARGEST_INT) if field.value_type is int else most)
    return parameter


def _path_parameter(field: OptionField) -> QgsProcessingParameterDefinition:
    name, label, source = field.parameter, label_of(field), field.option.source
    optional = not field.is_required and name != "OUTPUT"
    if source is Source.RASTER:
        return RasterParameter(name, label, optional=optional)
    if source in _GEOMETRIES:
        return FeaturesParameter(name, label, _GEOMETRIES[source], optional=optional)
    if source is Source.NEW_FOLDER:
        return QgsProcessingParameterFolderDestination(name, label, optional=optional)
    if source is Source.NEW_FILE:
        filters = ";;".join(map(_file_filter, field.option.suffixes))
        return QgsProcessingParameterFileDestination(name, label, filters, optional=optional)
    if source is Source.FOLDER:
        folder = QgsProcessingParameterFile.Behavior.Folder
        return QgsProcessingParameterFile(name, label, folder, optional=optional)
    extension = field.option.suffixes[0].lstrip(".") if field.option.suffixes else ""
    return QgsProcessingParameterFile(name, label, extension=extension, optional=optional)


def _file_filter(suffix: str) -> str:
    translated = {
        ".gpkg": tr("GeoPackages (*.gpkg)"),
        ".onnx": tr("Models (*.onnx)"),
        ".tif": tr("GeoTIFFs (*.tif)"),
    }
    name = FORMAT_NAMES.get(suffix, suffix.lstrip(".").upper())
    return translated.get(suffix, f"{name} (*{suffix})")
