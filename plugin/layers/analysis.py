"""Adds an analysis to the project: stands, clearing by permit, or hits and misses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from qgis.core import (
    QgsFillSymbol,
    QgsPalettedRasterRenderer,
    QgsProject,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ...backend.contract.jobs.analysis import FALSE_ALARM, HIT, MISS, OUTCOME_COLOURS
from ...backend.contract.kinds import CLEARING
from ..wording import percent, tr
from .names import DatedLayer, period, permit_names
from .results import (
    MOST_LISTED,
    add_layer,
    add_on_top,
    add_result_group,
    raster_layer,
    remove_replaced,
    vector_layer,
)

# By each class's upper end, in percent. From ColorBrewer's Purples and Greens: more is darker.
# Oranges are avoided, since on the same map they say when a place was cleared.
_CLEARED_SHARES = {1: "#dadaeb", 5: "#bcbddc", 20: "#9e9ac8", 50: "#6a51a3", 100: "#3f007d"}
_VEGETATION_SHARES = {20: "#edf8e9", 40: "#bae4b3", 60: "#74c476", 80: "#31a354", 100: "#006d2c"}
# From Okabe and Ito's palette.
_BLUE, _YELLOW, _VERMILION, _PURPLE = "#0072b2", "#f0e442", "#d55e00", "#cc79a7"
_EDGE, _GREY = "#1c1c1c", "#969696"

# The filter and the colour of each status, by its key in `permit_names`.
_BY_PERMIT = {
    "permitted": ("status = 'permitted' AND straddles_permit = 'no'", _BLUE),
    "straddles a permit's date": ("straddles_permit = 'yes'", _YELLOW),
    "outside the dates": ("status = 'outside the dates'", _PURPLE),
    "outside the boundary": ("status = 'outside the boundary'", _VERMILION),
}
_BY_CUT_OFF = {
    "before the cut-off": ("cut_off = 'before'", _BLUE),
    "straddles the cut-off": ("cut_off = 'straddles'", _YELLOW),
    "after the cut-off": ("cut_off = 'after'", _VERMILION),
}


class _LegendRule(NamedTuple):
    label: str
    expression: str
    symbol: QgsFillSymbol


def add_stands(project: QgsProject, path: Path, layers: Sequence[DatedLayer]) -> None:
    """Adds the table of stands, shaded by the share cleared, or with one date by the share covered.

    A stand has a row for each period, so each period is a layer, and one shows at a time.
    """
    remove_replaced(project, path)
    group = add_result_group(project, path.stem)
    clearings = [layer for layer in layers if layer.kind == CLEARING]
    if not clearings:
        stands = vector_layer(path, tr("Share under vegetation"))
        _set_rules(stands, _share_rules("vegetation", _VEGETATION_SHARES))
        add_layer(project, group, stands, shown=True, legend=True)
    for clearing in reversed(clearings[-MOST_LISTED:]):
        stands = vector_layer(path, tr("{period}: share cleared").format(period=period(clearing)))
        if len(clearings) > 1:
            date = clearing.dates[1].replace("'", "''")
            stands.setSubsetString(f"\"date_to\" = '{date}'")
        _set_rules(stands, _share_rules("cleared", _CLEARED_SHARES))
        is_latest = clearing is clearings[-1]
        add_layer(project, group, stands, shown=is_latest, legend=is_latest)
    group.setIsMutuallyExclusive(True, 0)


def add_permits(project: QgsProject, path: Path) -> None:
    """Adds a layer for the permits and one for the cut-off date, where each was checked."""
    remove_replaced(project, path)
    group = add_result_group(project, path.stem)
    labels = permit_names()
    for field, name, statuses in (
        ("status", tr("Clearing by permit"), _BY_PERMIT),
        ("cut_off", tr("Clearing by cut-off date"), _BY_CUT_OFF),
    ):
        layer = vector_layer(path, name)
        if layer.fields().indexOf(field) < 0:
            continue
        rules = [
            _LegendRule(labels[status], expression, _fill(colour))
            for status, (expression, colour) in statuses.items()
        ]
        _set_rules(layer, rules)
        is_first = not group.children()
        add_layer(project, group, layer, shown=is_first, legend=True)
    group.setIsMutuallyExclusive(True, 0)


def add_outcomes(project: QgsProject, path: str) -> None:
    """Adds hits, misses and false alarms. True negatives are left clear, so the imagery shows."""
    layer = raster_layer(path, tr("Hits, misses and false alarms"))
    names = {HIT: tr("Hit"), MISS: tr("Miss"), FALSE_ALARM: tr("False alarm")}
    classes = [
        QgsPalettedRasterRenderer.Class(value, QColor(OUTCOME_COLOURS[value]), name)
        for value, name in names.items()
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(None, 1, classes))
    add_on_top(project, layer)


def _share_rules(prefix: str, colours: dict[int, str]) -> Iterator[_LegendRule]:
    """The classes of the fields `prefix`_ha and `prefix`_percent."""
    area, share = f'"{prefix}_ha"', f'"{prefix}_percent"'
    yield _LegendRule(tr("None", "share of a stand"), f"{area} = 0", _fill("#ffffff"))

    low = 0
    for high, colour in colours.items():
        label = tr("{low} to {high}").format(low=percent(low / 100), high=percent(high / 100))
        expression = f"{share} > {low}" if low else f"{area} > 0"
        if high < 100:
            expression += f" AND {share} <= {high}"
        yield _LegendRule(label, expression, _fill(colour))
        low = high

    partly = f'{area} IS NOT NULL AND "not_assessed_percent" > 0'
    yield _LegendRule(tr("Partly not assessed"), partly, _fill(_EDGE, "b_diagonal"))
    hatched_grey = _fill(_GREY)
    hatching = _fill(_EDGE, "diagonal_x")
    hatched_grey.appendSymbolLayer(hatching.symbolLayer(0).clone())
    yield _LegendRule(tr("Not assessed"), f"{area} IS NULL", hatched_grey)


def _fill(colour: str, pattern: str = "solid") -> QgsFillSymbol:
    return QgsFillSymbol.createSimple({"color": colour, "style": pattern, "outline_color": _EDGE})


def _set_rules(layer: QgsVectorLayer, rules: Iterable[_LegendRule]) -> None:
    root = QgsRuleBasedRenderer.Rule(None)
    for rule in rules:
        root.appendChild(QgsRuleBasedRenderer.Rule(rule.symbol, 0, 0, rule.expression, rule.label))
    layer.setRenderer(QgsRuleBasedRenderer(root))
