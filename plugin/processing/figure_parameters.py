"""The forest, stands and permits, as parameters. The dock takes its labels and tips from them."""

from __future__ import annotations

from qgis.core import QgsProcessing, QgsProcessingParameterString

from ...backend.contract.jobs import Forest, Permits, Stands
from ..wording import tr
from .base import CoppiceAlgorithm
from .discreet import FeaturesParameter
from .parameters import number

EU_CUT_OFF = "2020-12-31"
_POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon


def declare_forest(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        FeaturesParameter("FOREST", tr("Forest layer"), [_POLYGONS], optional=True),
        tr("Count only the clearing inside these polygons."),
        rare=True,
    )
    algorithm.add(
        number("FOREST_COVER", tr("Least tree cover (%)"), Forest.min_cover, 0, 100),
        tr("Count only the clearing where trees covered this much of the ground."),
        rare=True,
    )
    algorithm.add(
        number("FOREST_WIDTH", tr("Least forest width (m)"), Forest.min_width, 0, 200),
        tr("Count only the clearing in forest that was at least this wide."),
        rare=True,
    )
    algorithm.add(
        number("FOREST_AREA", tr("Least forest area (ha)"), Forest.min_area, 0, 100),
        tr("Count only the clearing in forest of at least this size, however small the patch."),
        rare=True,
    )


def declare_stands(algorithm: CoppiceAlgorithm, optional: bool) -> None:
    kinds = [_POLYGONS, QgsProcessing.SourceType.TypeVectorPoint]
    algorithm.add(
        FeaturesParameter("STANDS", tr("Stands"), kinds, optional=optional),
        tr("Stands or parcels as polygons, or plots as points."),
    )
    algorithm.add(
        number("RADIUS", tr("Plot radius (m)"), Stands.radius, 0.1),
        tr("Only for points: each stands for a circle of this radius."),
    )


def declare_permits(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        FeaturesParameter("PERMITS", tr("Permits"), [_POLYGONS], optional=True),
        tr("Felling permits, with their dates if they have them."),
    )
    for name, label in (
        ("START_FIELD", tr("First day's field")),
        ("END_FIELD", tr("Last day's field")),
    ):
        algorithm.add(
            QgsProcessingParameterString(name, label, optional=True),
            tr("Of the permits. If not set, it is found by its name. Give - if there is none."),
            rare=True,
        )
    algorithm.add(
        number("TOLERANCE", tr("Edge tolerance (m)"), Permits.tolerance, 0),
        tr("Clearing this far outside a permit still counts as inside. If not set, one pixel."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterString("CUT_OFF", tr("Cut-off date"), optional=True),
        tr(
            "As YYYY-MM-DD. Clearing is split into before it, after it, and too close to tell. "
            "The EU deforestation regulation's is {date}."
        ).format(date=EU_CUT_OFF),
    )
