"""A grounding model's boxes as a coarse mask. The model file holds only its name and the words."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import numpy as np
import torch
from PIL import Image

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.jobs import CATALOGUE, TrainJob
from ...contract.messages import Message
from ...inference.engines.grounded import graph_for
from ...training.hardware import choose_device
from ...training.networks.weights import SHARDS, Weights
from ...training.session import TrainedNetwork, TrainingSession
from .locators import LocateAnything, Locator, Qwen
from .prompts import phrases

_FILES = "config.json", "tokenizer_config.json", "vocab.json", "merges.txt"
_QWEN = Weights(
    "Qwen/Qwen2.5-VL-3B-Instruct",
    "66285546d2b821cf421d4f5eb2576359d3770cd3",  # pragma: allowlist secret
    "Qwen2.5-VL 3B (Alibaba Cloud, Qwen Research License)",
    (*_FILES, "tokenizer.json", "preprocessor_config.json", "generation_config.json", SHARDS),
)
_LOCATE_ANYTHING = Weights(
    "nvidia/LocateAnything-3B",
    "c32291ca5e996f5a7a485845b4f57a233936bba0",  # pragma: allowlist secret
    "LocateAnything 3B (NVIDIA, NVIDIA License)",
    (*_FILES, "added_tokens.json", SHARDS),
)
_MODELS: dict[str, tuple[Weights, type[Locator]]] = {
    "qwen2.5-vl": (_QWEN, Qwen),
    "locate-anything": (_LOCATE_ANYTHING, LocateAnything),
}
_WINDOW, _MARGIN = 512, 32


class GroundingRuntime:
    """A runtime for the engine. Tiles take turns, as the model fills the memory and the cores."""

    def __init__(self, entry: str, prompt: str, chosen: str | None, device: str) -> None:
        self._phrases = phrases(prompt)
        self._lock = threading.Lock()
        weights, kind = _MODELS[entry]
        where = choose_device(device)
        with weights.loading():
            self._locator = kind(weights.folder(chosen), where)
        self.name = f"PyTorch {torch.__version__}, {where.type.upper()}, {CATALOGUE[entry].title}"

    def run(self, stage: int, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        image = inputs["image"][0].transpose(1, 2, 0)
        picture = Image.fromarray((255 * image.clip(0, 1)).round().astype(np.uint8))
        with self._lock, torch.no_grad():
            boxes = self._locator.boxes(picture, self._phrases)
        return [rasterise_boxes(boxes, *image.shape[:2])[None, None]]

    def rest(self) -> None:
        """It is not kept between jobs, so its memory goes with its engine."""


def fit(session: TrainingSession[TrainJob], name: str) -> TrainedNetwork:
    """It is not scored here: a tile can take minutes, and nothing would be chosen by the score."""
    job = session.job
    chosen = job.weights and str(Path(job.weights).resolve())
    GroundingRuntime(
        name, job.prompt, chosen, "cpu"
    )  # so that bad words or weights are refused now
    _acceptance_file(name).write_text(json.dumps({"weights": chosen}), "utf-8")
    weights, _ = _MODELS[name]
    return TrainedNetwork(
        graph_for(name, job.prompt),
        credits=[weights.credit],
        scores={},
        reason=Message("kept_grounding", {"prompt": job.prompt}),
        card=replace(session.start.card, window=_WINDOW, margin=_MARGIN, fixed_window=True),
        untested=Message("card_untested_boxes"),
    )


def open_accepted(name: str, entry: str, prompt: str, device: str) -> GroundingRuntime:
    """A colleague's model file must not accept a licence, or start a download, for this user."""
    try:
        chosen = json.loads(_acceptance_file(entry).read_bytes())["weights"]
    except (OSError, KeyError, TypeError, ValueError):
        terms = CATALOGUE[entry]
        raise CoppiceError(
            "grounding_not_accepted",
            name=name,
            model=terms.title,
            licence=terms.licence,
            entry=entry,
        ) from None
    return GroundingRuntime(entry, prompt, chosen, device)


def rasterise_boxes(boxes: Array, height: int, width: int) -> Array:
    """The boxes as a mask. One may have its corners swapped, or run off the picture."""
    mask = np.zeros((height, width), np.float32)
    corners = np.sort(boxes.reshape(-1, 2, 2).clip(0, 1), 1) * (width, height)
    for (left, top), (right, bottom) in corners.round().astype(int):
        mask[top:bottom, left:right] = 1
    return mask


def _acceptance_file(entry: str) -> Path:
    """It exists once the licence has been accepted on this computer."""
    return huggingface_hub.cached_assets_path("coppice", "accepted") / f"{entry}.json"
