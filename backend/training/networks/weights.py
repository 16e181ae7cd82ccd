"""Pretrained weights: from the hub at one commit, or from the user's folder or file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError  # nosec B403 (only the error that torch raises)
from typing import Any

import huggingface_hub
import transformers
from huggingface_hub.errors import GatedRepoError
from safetensors import SafetensorError

from ...contract.errors import CoppiceError

SHARDS = "model.safetensors.index.json"  # among `files`, it brings every shard that it lists


@dataclass(frozen=True)
class Weights:
    repository: str
    revision: str | None  # None pins the commit that is current at the first download
    credit: str
    files: tuple[str, ...] = ("config.json", "model.safetensors")  # the last holds the weights

    def folder(self, chosen: str | None = None) -> Path:
        """The folder that holds the files: within the user's `chosen` one, or downloaded."""
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        if chosen:
            return self._within(Path(chosen))
        try:
            return self._download()
        except OSError as error:
            if any(isinstance(cause, GatedRepoError) for cause in (error, error.__cause__)):
                raise CoppiceError("weights_gated", repository=self.repository) from error
            raise CoppiceError("no_weights", repository=self.repository) from error

    def file(self, chosen: str | None = None) -> Path:
        """The file that holds the weights, which `chosen` may name itself."""
        if chosen and Path(chosen).is_file():
            return Path(chosen)
        return self.folder(chosen) / self.files[-1]

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Blames the files for whatever goes wrong as they are read."""
        try:
            yield
        except (
            *(OSError, EOFError, SafetensorError, UnpicklingError),
            *(AttributeError, KeyError, RuntimeError, TypeError, ValueError),
        ) as error:
            raise CoppiceError(
                "wrong_weights", repository=self.repository, detail=str(error)[:200]
            ) from error

    def _within(self, chosen: Path) -> Path:
        names = [self.files[-1]]
        if names[0] in (SHARDS, "pytorch_model.bin"):  # a copy may have been saved anew
            names.append("model.safetensors")
        if chosen.name in names and chosen.is_file():
            return chosen.parent
        for folder in (chosen / self.repository.partition("/")[2], chosen):
            if any((folder / name).is_file() for name in names):
                return folder
        raise CoppiceError(
            "no_weights_in_folder", path=str(chosen), file=names[0], repository=self.repository
        )

    def _download(self) -> Path:
        """File by file at one commit, so that cached files need no connection."""
        commit = self.revision or self._first_commit()

        def fetch(name: str) -> Path:
            return Path(huggingface_hub.hf_hub_download(self.repository, name, revision=commit))

        paths = {name: fetch(name) for name in self.files}
        if SHARDS in paths:
            index = json.loads(paths[SHARDS].read_bytes())
            for shard in sorted(set(index["weight_map"].values())):
                fetch(shard)
        return paths[self.files[0]].parent

    def _first_commit(self) -> str:
        pin = huggingface_hub.cached_assets_path("coppice", self.repository) / "commit"
        if not pin.is_file():
            address = huggingface_hub.hf_hub_url(self.repository, self.files[-1])
            try:
                commit = huggingface_hub.get_hf_file_metadata(address).commit_hash
            except Exception as error:  # offline, it raises whatever its HTTP library does
                raise OSError(address) from error
            if not commit:
                raise OSError(address)
            pin.write_text(commit)
        return pin.read_text()


@dataclass(frozen=True)
class ManualWeights(Weights):
    """A file that its publisher keeps outside the hub, so the user has to fetch it."""

    def _download(self) -> Path:
        raise CoppiceError("weights_by_hand", file=self.files[-1], repository=self.repository)


def load_whole(kind: Any, folder: Path, **settings: Any) -> Any:
    """A Transformers model from a local folder, and never the code that may lie beside it.

    Missing weights are refused: Transformers would fill them in at random.
    """
    model, report = kind.from_pretrained(folder, output_loading_info=True, **settings)
    if report["missing_keys"]:
        raise ValueError(f"{min(report['missing_keys'])} is missing")
    return model.eval()


SAM = Weights(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",  # pragma: allowlist secret
    "SAM 2.1 (Meta, Apache-2.0)",
)
SAM2 = Weights("facebook/sam2-hiera-tiny", None, "SAM 2 (Meta, Apache-2.0)")
MOBILE_SAM = ManualWeights(
    "ChaoningZhang/MobileSAM", None, "MobileSAM (Zhang et al., Apache-2.0)", ("mobile_sam.pt",)
)
MOBILE_SAM_V2 = ManualWeights(
    "ChaoningZhang/MobileSAM", None, "MobileSAMV2 (Zhang et al., Apache-2.0)", ("mobile_sam.pt",)
)
DINOV2 = Weights(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",  # pragma: allowlist secret
    "DINOv2 (Meta, Apache-2.0)",
)
DINOV2_LARGE = Weights(
    "facebook/dinov2-with-registers-large",
    "e4c89a4e05589de9b3e188688a303d0f3c04d0f3",  # pragma: allowlist secret
    "DINOv2 ViT-L with registers (Meta, Apache-2.0)",
)
DINOV3 = Weights(
    "facebook/dinov3-vits16-pretrain-lvd1689m", None, "DINOv3 ViT-S (Meta, DINOv3 License)"
)
DINOV3_LARGE = Weights(
    "facebook/dinov3-vitl16-pretrain-lvd1689m", None, "DINOv3 ViT-L (Meta, DINOv3 License)"
)
RESNET = Weights(
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",  # pragma: allowlist secret
    "ResNet-18 (timm, Apache-2.0)",
)
MOBILENET = Weights(
    "timm/mobilenetv4_conv_small.e2400_r224_in1k",
    "331fb803779522b685cf942e15f914fb6741c1eb",  # pragma: allowlist secret
    "MobileNetV4 (timm, Apache-2.0)",
)
