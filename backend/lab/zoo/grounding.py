"""A grounding model's boxes as a coarse mask. The model file holds only its name and the words."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping, Sequence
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
from ...training.networks.locators import LocateAnything, Locator, Qwen
from ...training.networks.weights import SHARDS, Weights
from ...training.session import Session, Trained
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
_WINDOW = {"window": 512, "margin": 32, "fixed_window": True}


class Boxes:
    """A runtime for the engine. Tiles take turns, as the model fills the memory and the cores."""

    def __init__(self, entry: str, prompt: str, chosen: str | None, device: str) -> None:
        self._phrases, self._turn = phrases(prompt), threading.Lock()
        (weights, kind), where = _MODELS[entry], choose_device(device)
        with weights.loading():
            self._locator = kind(weights.folder(chosen), where)
        self.name = f"PyTorch {torch.__version__}, {where.type.upper()}, {CATALOGUE[entry].title}"

    def run(self, stage: int, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        image = inputs["image"][0].transpose(1, 2, 0)
        picture = Image.fromarray((255 * image.clip(0, 1)).round().astype(np.uint8))
        with self._turn, torch.no_grad():
            boxes = self._locator.boxes(picture, self._phrases)
        return [filled(boxes, *image.shape[:2])[None, None]]

    def rest(self) -> None:
        """It is not kept between jobs, so its memory goes with its engine."""


def fit(session: Session[TrainJob], name: str) -> Trained:
    """It is not scored here: a tile can take minutes, and nothing would be chosen by the score."""
    job = session.job
    chosen = job.weights and str(Path(job.weights).resolve())
    Boxes(name, job.prompt, chosen, "cpu")  # so that bad words or weights are refused now
    _record(name).write_text(json.dumps({"weights": chosen}), "utf-8")
    reason = Message("kept_grounding", {"prompt": job.prompt})
    card = {**_WINDOW, "untested": "Everything. It draws boxes, so its areas are coarse."}
    return Trained(graph_for(name, job.prompt), [_MODELS[name][0].credit], {}, reason, card=card)


def open_accepted(name: str, entry: str, prompt: str, device: str) -> Boxes:
    """A colleague's model file must not accept a licence, or start a download, for this user."""
    try:
        chosen = json.loads(_record(entry).read_bytes())["weights"]
    except (OSError, KeyError, TypeError, ValueError):
        terms = CATALOGUE[entry]
        raise CoppiceError(
            "grounding_not_accepted",
            name=name,
            model=terms.title,
            licence=terms.licence,
            entry=entry,
        ) from None
    return Boxes(entry, prompt, chosen, device)


def filled(boxes: Array, height: int, width: int) -> Array:
    """A box may have its corners swapped, or run off the picture."""
    mask = np.zeros((height, width), np.float32)
    corners = np.sort(boxes.reshape(-1, 2, 2).clip(0, 1), 1) * (width, height)
    for (left, top), (right, bottom) in corners.round().astype(int):
        mask[top:bottom, left:right] = 1
    return mask


def _record(entry: str) -> Path:
    """It exists once the licence has been accepted on this computer."""
    return huggingface_hub.cached_assets_path("coppice", "accepted") / f"{entry}.json"
