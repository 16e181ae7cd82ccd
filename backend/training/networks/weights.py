"""Pretrained weights: from the hub at a pinned revision, or from the user's folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
import transformers

from ...errors import CoppiceError

_FILE = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    repository: str
    revision: str
    credit: str

    def folder(self, chosen: str | None = None) -> Path:
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        if chosen:
            for folder in (Path(chosen) / self.repository.partition("/")[2], Path(chosen)):
                if (folder / _FILE).is_file():
                    return folder
            raise CoppiceError("no_weights_in_folder", path=chosen, repository=self.repository)
        try:
            # Asked for file by file at a commit, what is cached needs no connection.
            paths = [
                huggingface_hub.hf_hub_download(self.repository, name, revision=self.revision)
                for name in ("config.json", _FILE)
            ]
        except OSError as error:
            raise CoppiceError("no_weights", repository=self.repository) from error
        return Path(paths[0]).parent

    def file(self, chosen: str | None = None) -> Path:
        return self.folder(chosen) / _FILE


SAM = Weights(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "SAM 2.1 (Meta, Apache-2.0)",
)
DINOV2 = Weights(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "DINOv2 (Meta, Apache-2.0)",
)
RESNET = Weights(
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "ResNet-18 (timm, Apache-2.0)",
)
MOBILENET = Weights(
    "timm/mobilenetv4_conv_small.e2400_r224_in1k",
    "331fb803779522b685cf942e15f914fb6741c1eb",
    "MobileNetV4 (timm, Apache-2.0)",
)
