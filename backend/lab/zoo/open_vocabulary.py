"""Maps whatever the user's words name, with CLIP. Nothing is trained.

The method is SegEarth-OV's, with a guided_filter filter in place of its upsampler.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from ...contract.errors import CancelledError, CoppiceError
from ...contract.events import Progress
from ...contract.jobs import TrainJob
from ...contract.messages import Message
from ...training.examples.example import Example
from ...training.hardware import choose_device
from ...training.networks.base import Network, upsampled
from ...training.networks.weights import Weights, load_whole
from ...training.prediction import pooled_iou, squares
from ...training.session import VEGETATION_IOU, TrainedNetwork, TrainingSession, scored_network
from .prompts import phrases

CLIP = Weights(
    "openai/clip-vit-base-patch16",
    "57c216476eefef5ab752ec549e440a49ae4ae5f3",  # pragma: allowlist secret
    "CLIP ViT-B/16 (OpenAI, MIT)",
    ("config.json", "tokenizer_config.json", "tokenizer.json", "pytorch_model.bin"),
)
# What the user's words compete with. Each land cover comes with its synonyms.
_LAND_COVERS = (
    ("buildings", "roofs", "houses"),
    ("a road", "roads", "pavement"),
    ("bare ground", "soil", "sand"),
    ("water", "rivers", "lakes"),
    ("grass", "grassland", "lawns", "meadows", "pasture", "vegetation"),
    ("farmland", "crops", "cropland", "fields"),
    ("trees", "forests", "woods", "woodland", "shrubs", "canopy", "vegetation"),
)
_TEMPLATES = (
    "a photo of {}.",
    "an aerial photo of {}.",
    "a satellite image of {}.",
    "{} seen from above.",
)
_SCENE_SHARE = 0.3  # of the class token, which every patch echoes
_LOGIT_SCALE = 100  # CLIP's own scale from a cosine to a logit
_FLAT_VARIANCE = 1e-3  # a variance of colour under this is not an edge


def fit(session: TrainingSession[TrainJob], name: str) -> TrainedNetwork:
    """Embed the prompt, and score the result where there are labels."""
    job = session.job
    wanted = phrases(job.prompt)
    others = background(wanted)
    with CLIP.loading():
        network = OpenVocabulary(CLIP.folder(job.weights), wanted, others)
    network.to(choose_device(job.device)).eval()
    credits = [Message("card_data_segearth", {"weights": CLIP.credit, "words": ", ".join(others)})]
    if not session.validation:
        return TrainedNetwork(network, credits, {}, Message("kept_prompt", {"prompt": job.prompt}))
    iou = pooled_iou(network, squares(_with_progress(session), network.crop))
    return scored_network(network, credits, {VEGETATION_IOU: iou})


def background(wanted: Sequence[str]) -> list[str]:
    """The land covers that the prompt does not name."""

    def nouns(names: Sequence[str]) -> set[str]:
        return {name.lower().split()[-1].rstrip("s") for name in names}

    others = [names[0] for names in _LAND_COVERS if nouns(names).isdisjoint(nouns(wanted))]
    if not others:
        raise CoppiceError("prompt_leaves_nothing")
    return others


class OpenVocabulary(Network):
    """The words are embedded once, as the last layer's weights, so the text tower is not kept."""

    def __init__(self, folder: Path, wanted: Sequence[str], others: Sequence[str]) -> None:
        super().__init__()
        clip = load_whole(transformers.CLIPModel, folder, dtype=torch.float32)
        tokenizer = transformers.CLIPTokenizer.from_pretrained(folder)  # nosec B615 (local)
        if len(tokenizer) != clip.config.text_config.vocab_size:
            raise ValueError("the tokenizer is missing, or is another model's")
        self.backbone = clip.vision_model
        self.projection = clip.visual_projection
        words = torch.stack([_embedded(clip, tokenizer, phrase) for phrase in (*wanted, *others)])
        self.vegetation = nn.Conv2d(words.shape[1], len(words), 1, bias=False)
        self.vegetation.weight.data = words[..., None, None]
        self._wanted = len(wanted)
        self._patch = clip.config.vision_config.patch_size
        self.crop = clip.config.vision_config.image_size
        self.window = self.crop, self.crop // 7

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        mean, spread = image.new_tensor([OPENAI_CLIP_MEAN, OPENAI_CLIP_STD])[..., None, None]
        tokens = self.backbone.pre_layrnorm(self.backbone.embeddings((image - mean) / spread))
        *blocks, last = self.backbone.encoder.layers
        for block in blocks:
            tokens = block(tokens, None)
        tokens = self.projection(
            self.backbone.post_layernorm(_self_similarity_attention(last, tokens))
        )
        tokens = functional.normalize(tokens.float(), dim=-1)
        patches = tokens[:, 1:] - _SCENE_SHARE * tokens[:, :1]
        cells = self.crop // self._patch
        features = patches.transpose(1, 2).reshape(-1, int(tokens.shape[2]), cells, cells)
        with torch.autocast(image.device.type, enabled=False):  # cosines differ by hundredths
            scores = _LOGIT_SCALE * self.vegetation(features)
            lead = scores[:, : self._wanted].amax(1, True) - scores[:, self._wanted :].amax(1, True)
            return guided_filter(upsampled(lead, self._patch), image, self._patch), features


def guided_filter(values: Tensor, guide: Tensor, radius: int) -> Tensor:
    """He, Sun and Tang's filter: near each pixel, fit `values` as a linear function of colour."""

    def mean(planes: Tensor) -> Tensor:
        for size, padding in (
            ((2 * radius + 1, 1), (radius, 0)),
            ((1, 2 * radius + 1), (0, radius)),
        ):
            planes = functional.avg_pool2d(planes, size, 1, padding, count_include_pad=False)
        return planes

    def dot(one: Tensor, other: Tensor) -> Tensor:
        return (one * other).sum(1, keepdim=True)

    colour, level = mean(guide), mean(values)
    covariance = mean(guide * values) - colour * level
    ridge = _FLAT_VARIANCE * guide.new_tensor([[1, 0, 0], [0, 1, 0], [0, 0, 1]])[..., None, None]
    rows = [
        mean(guide * guide[:, i : i + 1]) - colour * colour[:, i : i + 1] + ridge[i]
        for i in range(3)
    ]
    # Cramer's rule, as ONNX has no solver.
    cofactors = [torch.cross(rows[i - 2], rows[i - 1], dim=1) for i in range(3)]
    slope = torch.cat([dot(row, covariance) for row in cofactors], 1) / dot(rows[0], cofactors[0])
    return dot(mean(slope), guide) + mean(level - dot(slope, colour))


def _self_similarity_attention(block: Any, tokens: Tensor) -> Tensor:
    """The last block with q-q, k-k and v-v attention summed, and no residual or MLP."""
    attention = block.self_attn
    tokens = block.layer_norm1(tokens)
    shape = -1, int(tokens.shape[1]), attention.num_heads, attention.head_dim
    parts = [
        project(tokens).reshape(shape).transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    ]
    similarity = sum((part @ part.transpose(2, 3) * attention.scale).softmax(-1) for part in parts)
    mixed: Tensor = attention.out_proj((similarity @ parts[2]).transpose(1, 2).flatten(2))
    return mixed


@torch.no_grad()
def _embedded(clip: Any, tokenizer: Any, phrase: str) -> Tensor:
    sentences = [sentence.format(phrase) for sentence in _TEMPLATES]
    longest = clip.config.text_config.max_position_embeddings
    text = tokenizer(
        sentences, padding=True, truncation=True, max_length=longest, return_tensors="pt"
    )
    each = functional.normalize(clip.text_projection(clip.text_model(**text).pooler_output))
    return functional.normalize(each.mean(0), dim=0)


def _with_progress(session: TrainingSession[TrainJob]) -> Iterator[Example]:
    for number, example in enumerate(session.validation):
        done = 0.1 + 0.8 * number / len(session.validation)
        if not session.report(Progress(done, Message("scoring_prompt"))):
            raise CancelledError
        yield example
