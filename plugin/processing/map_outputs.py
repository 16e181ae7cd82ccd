"""The outputs of coppice:map, and what it logs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingOutputNumber,
    QgsProcessingOutputRasterLayer,
)

from ..layers.names import by_kind, kind_names, layer_name, when_names
from ..wording import hectares, percent, tr
from .base import CoppiceAlgorithm, Parameters

_WHEN = {"clearing": "WHEN_CLEARED", "regrowth": "WHEN_REGROWN"}


def declare_outputs(algorithm: CoppiceAlgorithm) -> None:
    add = algorithm.addOutput
    add(QgsProcessingOutputFile("SUMMARY", tr("Summary")))
    add(QgsProcessingOutputFile("PATCHES", tr("Patches")))
    add(QgsProcessingOutputMultipleLayers("MASKS", tr("Every mask")))
    mask, area = tr("{kind}, latest"), tr("{kind}, latest, in hectares")
    for kind, name in kind_names().items():
        add(QgsProcessingOutputRasterLayer(kind.upper(), mask.format(kind=name)))
        add(QgsProcessingOutputNumber(f"{kind.upper()}_HECTARES", area.format(kind=name)))
    for kind, name in when_names().items():
        add(QgsProcessingOutputRasterLayer(_WHEN[kind], name))
    add(QgsProcessingOutputFile("CHART", tr("Hectares by year")))
    add(QgsProcessingOutputNumber("ALPHA_USED", tr("The alpha that was used")))


def outputs_of(folder: Path, summary: dict[str, Any]) -> Parameters:
    outputs: Parameters = {
        "OUTPUT": str(folder),
        "SUMMARY": str(folder / "summary.json"),
        "PATCHES": str(folder / summary["patches"]),
        "MASKS": [str(folder / entry["path"]) for entry in summary["layers"]],
        "ALPHA_USED": summary["alpha"],
    }
    if series := summary["series"]:
        for key, name in {**_WHEN, "chart": "CHART"}.items():
            outputs[name] = str(folder / series[key])
    for kind, entries in by_kind(summary).items():
        outputs[kind.upper()] = str(folder / entries[-1]["path"])
        outputs[f"{kind.upper()}_HECTARES"] = entries[-1]["hectares"]
    return outputs


def log_summary(summary: dict[str, Any], feedback: QgsProcessingFeedback) -> None:
    for scene in summary["choice"] or []:
        if scene["chosen"]:
            line = tr("Chosen: {name}, of {date}, with {share} of the area clear")
            feedback.pushInfo(line.format(share=percent(scene["clear"]), **scene))
    for entry in summary["layers"]:
        line = tr("{layer}: {hectares} ha")
        feedback.pushInfo(
            line.format(layer=layer_name(entry), hectares=hectares(entry["hectares"]))
        )
