"""Rebuild the bundled models: `make models`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import torch

from ...training.export import export
from ...training.loop import train
from . import aerial, clouds, satellite
from .recipe import measure_trade_off, score_names

_MODELS = {
    "aerial": (aerial.CARD, aerial.prepare),
    "satellite": (satellite.CARD, satellite.prepare),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the training folder")
    parser.add_argument("--out", type=Path, required=True, help="the resources folder")
    parser.add_argument(
        "--work", type=Path, required=True, help="for checkpoints; empty it to restart"
    )
    parser.add_argument("--only", choices=[*_MODELS, "clouds"])
    options = parser.parse_args()
    for folder in (options.out / "models", options.out / "clouds", options.work):
        folder.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(0)

    for name in [options.only] if options.only else [*_MODELS, "clouds"]:
        torch.manual_seed(0)
        if name == "clouds":
            graph = clouds.build(options.data, options.work, _print_scores)
            (options.out / "clouds/network.onnx").write_bytes(graph)
            continue
        card, prepare = _MODELS[name]
        network, recipe, sets = prepare(options.data, options.work)
        train(network, recipe, options.work / f"{name}.pt", _print_scores)
        if name == "satellite":
            satellite.calibrate(network)
        scores = recipe.validate()
        card = replace(card, scores=scores, trade_off=measure_trade_off(network, sets))
        card = card.with_messages(score_names(sets))
        export(network, card).save(options.out / f"models/{name}.onnx")


def _print_scores(done: float, loss: float, scores: dict[str, float] | None) -> bool:
    if scores:
        print(f"{done:.0%}: {scores}", flush=True)
    return True


main()
