"""The parameters that give an algorithm its images: IMAGES, PRODUCTS, DATES and BANDS."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterString,
    QgsRasterLayer,
    QgsReferencedRectangle,
)

from ...backend.contract.jobs import AUTO, Image
from ..credentials import redact
from ..sources.images import layer_images
from ..sources.layers import LayerCopy
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters
from .redaction import LayersParameter, PathsParameter

DATE_SEPARATOR = ","
BANDS_SEPARATOR = ";"
# The prefixes of these parameters, where training takes two sets of them.
UNLABELLED, BEFORE, AFTER = "UNLABELLED_", "BEFORE_", "AFTER_"


def declare_imagery(algorithm: CoppiceAlgorithm, help_text: str, prefix: str = "") -> None:
    def label(text: str) -> str:
        return {
            "": "{parameter}",
            UNLABELLED: tr("Unlabelled: {parameter}"),
            BEFORE: tr("Before: {parameter}"),
            AFTER: tr("After: {parameter}"),
        }[prefix].format(parameter=text)

    rasters = QgsProcessing.SourceType.TypeRaster
    algorithm.add(
        LayersParameter(f"{prefix}IMAGES", label(tr("Images")), rasters, optional=True), help_text
    )
    products = label(tr("Products, one path a line"))
    algorithm.add(
        PathsParameter(f"{prefix}PRODUCTS", products, multiLine=True, optional=True),
        tr(
            "Sentinel-2 SAFE folders or ZIPs, Landsat or PlanetScope folders, folders with one "
            "file a band, or folders of orthophoto sheets."
        ),
        advanced=bool(prefix),
    )
    algorithm.add(
        QgsProcessingParameterString(f"{prefix}DATES", label(tr("Dates")), optional=True),
        tr(
            "One for each image, then each product, as in 2018-07-01,,2020. An empty one keeps "
            "the date that the file gives."
        ),
        advanced=True,
    )
    algorithm.add(
        QgsProcessingParameterString(f"{prefix}BANDS", label(tr("Bands")), optional=True),
        tr(
            "In file order, as in blue,green,red,nir, with - for a band to skip. Give one list "
            "for all, or one for each image and product with semicolons between."
        ),
        advanced=True,
    )


@dataclass(frozen=True)
class Imagery:
    layers: list[LayerCopy]
    products: list[Image]
    # The date and bands that the user gave for each layer, and then for each product.
    overrides: list[tuple[str | None, str | None]]

    def __len__(self) -> int:
        return len(self.overrides)

    @classmethod
    def read(
        cls,
        algorithm: CoppiceAlgorithm,
        parameters: Parameters,
        context: QgsProcessingContext,
        prefix: str = "",
    ) -> Imagery:
        """Call on the main thread. It copies what is needed, so the layers may then be removed."""
        layers = []
        for given, layer in algorithm.each_layer(parameters, f"{prefix}IMAGES", context):
            if not isinstance(layer, QgsRasterLayer) or not layer.isValid():
                raise QgsProcessingException(
                    tr(
                        "QGIS cannot open {image} as a raster. Check that it is still there. "
                        "Product folders and ZIPs go under Products."
                    ).format(image=redact(given))
                )
            layers.append(LayerCopy.of(layer))
        paths = algorithm.paths(parameters, f"{prefix}PRODUCTS", context)
        count = len(layers) + len(paths)
        if count == 0 and prefix not in (UNLABELLED, AFTER):
            raise QgsProcessingException(tr("Choose at least one image or product."))

        def one_each(name: str, separator: str, shared: bool) -> list[str | None]:
            given = algorithm.parameterAsString(parameters, name, context).split(separator)
            if given == [""] or (shared and len(given) == 1):
                given *= count
            if len(given) != count:
                raise QgsProcessingException(
                    tr(
                        "{parameter}: {given} given for {count} images. Give one for each image, "
                        "then one for each product; any may be empty."
                    ).format(
                        parameter=algorithm.parameterDefinition(name).description(),
                        given=len(given),
                        count=count,
                    )
                )
            return [value.strip() or None for value in given]

        dates = one_each(f"{prefix}DATES", DATE_SEPARATOR, shared=False)
        bands = one_each(f"{prefix}BANDS", BANDS_SEPARATOR, shared=True)
        return cls(layers, [Image(path) for path in paths], list(zip(dates, bands)))

    def direct(self) -> dict[int, Image]:
        """Those that the backend may be able to open as they are, by their index."""
        images = [*(layer.image for layer in self.layers), *self.products]
        return {
            index: replace(image, date=date, bands=bands)
            for index, (image, (date, bands)) in enumerate(zip(images, self.overrides))
            if image is not None
        }

    def images(
        self,
        bounds: QgsReferencedRectangle | None,
        folder: Path,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        model: str = AUTO,
    ) -> tuple[Image, ...]:
        """Layers that only QGIS reads are copied into the folder, as far as the bounds go."""
        copies = Path(tempfile.mkdtemp(dir=folder))
        opened = layer_images(
            self.layers, bounds, model, copies, context.transformContext(), feedback
        )
        return tuple(
            replace(image, date=date, bands=bands)
            for image, (date, bands) in zip(opened + self.products, self.overrides)
        )
