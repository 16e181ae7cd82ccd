"""Adds the table of stands, and the clearing split by permit, to the project as styled layers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFillSymbol,
    QgsPalettedRasterRenderer,
    QgsProject,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ...backend.contract.jobs.analysis import FALSE_ALARM, HIT, MISS, OUTCOME_COLOURS
from ..wording import percent, tr
from .names import period, permit_names
from .results import (
    MOST_LISTED,
    add_layer,
    add_on_top,
    add_result_group,
    raster_layer,
    remove_replaced,
    vector_layer,
)

# MERGED Adds a layer of hits, misses and false alarms to the project.


def add_outcomes(project: QgsProject, path: str) -> None:
    """Ground that is no in both is left clear, so that the imagery shows."""
    layer = raster_layer(path, tr("Hits, misses and false alarms"))
    names = {HIT: tr("Hit"), MISS: tr("Miss"), FALSE_ALARM: tr("False alarm")}
    classes = [
        QgsPalettedRasterRenderer.Class(value, QColor(OUTCOME_COLOURS[value]), name)
        for value, name in names.items()
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(None, 1, classes))
    add_on_top(project, layer)


# MERGED Adds the table of stands, and the clearing split by permit, to the project as st

_Rule = tuple[str, str, QgsFillSymbol]  # label, filter and symbol

# By each class's upper end, in percent. From ColorBrewer's Purples and Greens: more is darker.
# Not oranges, which on the same map say when a place was cleared.
_CLEARED = {1: "#dadaeb", 5: "#bcbddc", 20: "#9e9ac8", 50: "#6a51a3", 100: "#3f007d"}
_VEGETATION = {20: "#edf8e9", 40: "#bae4b3", 60: "#74c476", 80: "#31a354", 100: "#006d2c"}
# From Okabe and Ito's palette.
_BLUE, _YELLOW, _VERMILION, _PURPLE = "#0072b2", "#f0e442", "#d55e00", "#cc79a7"
_EDGE, _GREY = "#1c1c1c", "#969696"


def add_stands(project: QgsProject, path: Path, tally: Sequence[dict[str, Any]]) -> None:
    """A stand has a row for each period, so each period is a layer, and one shows at a time."""
    remove_replaced(project, path)
    periods = [entry for entry in tally if entry["kind"] == "clearing"]
    group = add_result_group(project, path.stem)
    if not periods:
        layer = vector_layer(path, tr("Share under vegetation"))
        _style(layer, _shares("vegetation", _VEGETATION))
        add_layer(project, group, layer, shown=True, legend=True)
    for entry in reversed(periods[-MOST_LISTED:]):
        layer = vector_layer(path, tr("{period}: share cleared").format(period=period(entry)))
        if len(periods) > 1:
            date = entry["dates"][1].replace("'", "''")
            layer.setSubsetString(f"\"date_to\" = '{date}'")
        _style(layer, _shares("cleared", _CLEARED))
        add_layer(project, group, layer, shown=entry is periods[-1], legend=entry is periods[-1])
    group.setIsMutuallyExclusive(True, 0)


def add_permits(project: QgsProject, path: Path) -> None:
    """A layer for the permits and one for the cut-off, where each was checked."""
    remove_replaced(project, path)
    names, group = permit_names(), add_result_group(project, path.stem)
    by_permit = {
        "permitted": ("status = 'permitted' AND straddles_permit = 'no'", _BLUE),
        "straddles a permit's date": ("straddles_permit = 'yes'", _YELLOW),
        "outside the dates": ("status = 'outside the dates'", _PURPLE),
        "outside the boundary": ("status = 'outside the boundary'", _VERMILION),
    }
    by_cut_off = {
        f"{side} the cut-off": (f"cut_off = '{side}'", colour)
        for side, colour in (("before", _BLUE), ("straddles", _YELLOW), ("after", _VERMILION))
    }
    for field, name, classes in (
        ("status", tr("Clearing by permit"), by_permit),
        ("cut_off", tr("Clearing by cut-off date"), by_cut_off),
    ):
        if (layer := vector_layer(path, name)).fields().indexOf(field) >= 0:
            rules = ((names[key], test, _fill(colour)) for key, (test, colour) in classes.items())
            _style(layer, rules)
            add_layer(project, group, layer, shown=not group.children(), legend=True)
    group.setIsMutuallyExclusive(True, 0)


def _shares(name: str, colours: dict[int, str]) -> Iterator[_Rule]:
    area, share = f'"{name}_ha"', f'"{name}_percent"'
    yield tr("None", "share of a stand"), f"{area} = 0", _fill("#ffffff")
    for low, (high, colour) in zip((0, *colours), colours.items()):
        label = tr("{low} to {high}").format(low=percent(low / 100), high=percent(high / 100))
        above = f"{share} > {low}" if low else f"{area} > 0"
        yield label, above if high == 100 else f"{above} AND {share} <= {high}", _fill(colour)
    unseen, hatching = _fill(_GREY), _fill(_EDGE, "diagonal_x")
    unseen.appendSymbolLayer(hatching.symbolLayer(0).clone())
    partly = f'{area} IS NOT NULL AND "not_assessed_percent" > 0'
    yield tr("Partly not assessed"), partly, _fill(_EDGE, "b_diagonal")
    yield tr("Not assessed"), f"{area} IS NULL", unseen


def _fill(colour: str, pattern: str = "solid") -> QgsFillSymbol:
    return QgsFillSymbol.createSimple({"color": colour, "style": pattern, "outline_color": _EDGE})


def _style(layer: QgsVectorLayer, rules: Iterator[_Rule]) -> None:
    root = QgsRuleBasedRenderer.Rule(None)
    for label, test, symbol in rules:
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, 0, 0, test, label))
    layer.setRenderer(QgsRuleBasedRenderer(root))
