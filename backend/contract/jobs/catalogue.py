"""Every model that can be trained or compared, as the user sees it before anything is fetched."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

# Each family has a module of this name in `lab/zoo`, but for FINE_TUNED.
FINE_TUNED, FROZEN, INSTANCES = "fine_tuned", "frozen", "instances"
OPEN_VOCABULARY, GROUNDING, BASELINES = "open_vocabulary", "grounding", "baselines"
PROMPTED = OPEN_VOCABULARY, GROUNDING  # these take words, and no labels


@dataclass(frozen=True)
class Entry:
    title: str
    family: str
    licence: str = ""  # of its pretrained weights, if it has any
    restricted: bool = False  # that licence must be accepted first
    extra: Optional[str] = None  # what it needs beyond the `train` extra
    publisher: str = ""
    page: str = ""  # where its weights are published, with their licence


CATALOGUE = {
    "small": Entry("Coppice's small network", FINE_TUNED),
    "sam2.1-tiny": Entry(
        "SAM 2.1-Tiny",
        FINE_TUNED,
        "Apache-2.0",
        publisher="Meta",
        page="https://huggingface.co/facebook/sam2.1-hiera-tiny",
    ),
    "sam2-tiny": Entry(
        "SAM 2-Tiny",
        FINE_TUNED,
        "Apache-2.0",
        publisher="Meta",
        page="https://huggingface.co/facebook/sam2-hiera-tiny",
    ),
    "mobilesam": Entry(
        "MobileSAM",
        FINE_TUNED,
        "Apache-2.0",
        publisher="Zhang et al.",
        page="https://github.com/ChaoningZhang/MobileSAM",
    ),
    "mobilesamv2": Entry(
        "MobileSAMV2",
        FINE_TUNED,
        "Apache-2.0",
        publisher="Zhang et al.",
        page="https://github.com/ChaoningZhang/MobileSAM",
    ),
    "unet": Entry(
        "U-Net",
        FINE_TUNED,
        "Apache-2.0",
        publisher="timm",
        page="https://huggingface.co/timm/resnet18.a1_in1k",
    ),
    "deeplabv3+": Entry(
        "DeepLabV3+",
        FINE_TUNED,
        "Apache-2.0",
        publisher="timm",
        page="https://huggingface.co/timm/resnet18.a1_in1k",
    ),
    "dinov2": Entry(
        "DINOv2 ViT-S, fine-tuned",
        FINE_TUNED,
        "Apache-2.0",
        publisher="Meta",
        page="https://huggingface.co/facebook/dinov2-small",
    ),
    "dinov2-small": Entry(
        "DINOv2 ViT-S, frozen",
        FROZEN,
        "Apache-2.0",
        publisher="Meta",
        page="https://huggingface.co/facebook/dinov2-small",
    ),
    "dinov2-large": Entry(
        "DINOv2 ViT-L with registers, frozen",
        FROZEN,
        "Apache-2.0",
        publisher="Meta",
        page="https://huggingface.co/facebook/dinov2-with-registers-large",
    ),
    "dinov3-small": Entry(
        "DINOv3 ViT-S, frozen",
        FROZEN,
        "DINOv3 License",
        restricted=True,
        publisher="Meta",
        page="https://huggingface.co/facebook/dinov3-vits16-pretrain-lvd1689m",
    ),
    "dinov3-large": Entry(
        "DINOv3 ViT-L, frozen",
        FROZEN,
        "DINOv3 License",
        restricted=True,
        publisher="Meta",
        page="https://huggingface.co/facebook/dinov3-vitl16-pretrain-lvd1689m",
    ),
    "yolo11s-seg": Entry(
        "YOLO11s-seg",
        INSTANCES,
        "AGPL-3.0",
        restricted=True,
        extra="yolo",
        publisher="Ultralytics",
        page="https://huggingface.co/Ultralytics/YOLO11",
    ),
    "segearth-ov": Entry(
        "SegEarth-OV on CLIP",
        OPEN_VOCABULARY,
        "MIT",
        publisher="OpenAI",
        page="https://huggingface.co/openai/clip-vit-base-patch16",
    ),
    "qwen2.5-vl": Entry(
        "Qwen2.5-VL 3B",
        GROUNDING,
        "Qwen Research License",
        restricted=True,
        extra="grounding",
        publisher="Alibaba Cloud",
        page="https://huggingface.co/Qwen/Qwen2.5-VL-3B-Instruct",
    ),
    "locate-anything": Entry(
        "LocateAnything 3B",
        GROUNDING,
        "NVIDIA License",
        restricted=True,
        extra="grounding",
        publisher="NVIDIA",
        page="https://huggingface.co/nvidia/LocateAnything-3B",
    ),
    "ndvi": Entry("NDVI threshold", BASELINES),
    "rvi": Entry("RVI threshold", BASELINES),
    "ndvi-difference": Entry("NDVI difference", BASELINES),
    "random-forest": Entry("Random forest", BASELINES),
    "svm": Entry("SVM", BASELINES),
}
