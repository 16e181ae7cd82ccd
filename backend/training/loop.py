"""The one training loop."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..evaluation.metrics import Confusion
from .losses import alpha_loss
from .networks import Siamese
from .pairs import Batch

Scores = dict[str, float]
_LARGEST_ALPHA = 10.0


@dataclass(frozen=True)
class Recipe:
    draw: Callable[[np.random.Generator], Batch]
    validation: Mapping[str, Sequence[Batch]]  # by the name of each set of held-out places
    steps: int
    learning_rate: float
    backbone_share: float = 0.3  # of the learning rate, for pretrained layers
    validate_every: int = 250
    seed: int = 0


def train(
    network: Siamese, recipe: Recipe, checkpoint: Path, report: Callable[[int, Scores], None]
) -> Scores:
    """Leave `network` at its best validation step. Resumes from `checkpoint` where it exists."""
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = _optimiser(network, recipe)
    state: dict[str, Any] = {"step": 0, "best_scores": {"none": -1.0}, "best": network.state_dict()}
    if checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(state["latest"])
        optimiser.load_state_dict(state["optimiser"])
    step, best_scores, best = state["step"], state["best_scores"], state["best"]

    while step < recipe.steps:
        _set_learning_rate(optimiser, step / recipe.steps)
        # Seeded by step, so that a resumed run draws what an unbroken one would.
        _set_mode(network, step / recipe.steps)
        _learn(network, optimiser, recipe, np.random.default_rng([recipe.seed, step]))
        step += 1
        if step % recipe.validate_every and step < recipe.steps:
            continue
        scores = validate(network, recipe.validation)
        report(step, scores)
        if _mean(scores) > _mean(best_scores):
            best_scores, best = scores, copy.deepcopy(network.state_dict())
        unfinished = checkpoint.with_suffix(".part")
        torch.save(
            {
                "step": step,
                "best_scores": best_scores,
                "best": best,
                "latest": network.state_dict(),
                "optimiser": optimiser.state_dict(),
            },
            unfinished,
        )
        unfinished.replace(checkpoint)
    network.load_state_dict(best)
    return dict(best_scores)


@torch.no_grad()
def validate(network: Siamese, sets: Mapping[str, Sequence[Batch]]) -> Scores:
    """Pooled vegetation IoU and change F1 of each set, where it has such labels."""
    network.eval()
    scores = {}
    for name, batches in sets.items():
        cover, change = Confusion(), Confusion()
        for batch in batches:
            vegetation, loss_of_cover = _predict(network, batch, 1.0)
            cover += _confusion(vegetation, batch.vegetation)
            change += _confusion(loss_of_cover, batch.loss_of_cover)
        if cover.positives:
            scores[f"{name}: vegetation IoU"] = round(cover.iou, 3)
        if change.positives:
            scores[f"{name}: change F1"] = round(change.f1, 3)
    return scores


def _learn(
    network: Siamese, optimiser: torch.optim.Optimizer, recipe: Recipe, random: np.random.Generator
) -> None:
    batch = recipe.draw(random)
    alpha = 1.0 if random.random() < 0.6 else _LARGEST_ALPHA ** random.uniform(-1, 1)
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        vegetation, loss_of_cover = _predict(network, batch, alpha)
    # A larger share of BCE than the paper's keeps the confidences graded.
    loss = alpha_loss(vegetation, batch.vegetation, bce_share=1.0)
    loss = loss + alpha_loss(loss_of_cover, batch.loss_of_cover, alpha, bce_share=1.0)
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, error_if_nonfinite=True)
    optimiser.step()


def _predict(network: Siamese, batch: Batch, alpha: float) -> tuple[Tensor, Tensor]:
    vegetation, features = network.encode(batch.images)
    other_date = features.roll(len(features) // 2, 0)
    alphas = torch.full((len(features),), alpha)
    change = network.compare(features, other_date, batch.forest[:, 0], batch.forest[:, 1], alphas)
    return vegetation, change


def _optimiser(network: Siamese, recipe: Recipe) -> torch.optim.Optimizer:
    named = list(network.named_parameters())
    groups = [
        {
            "params": [p for name, p in named if name.startswith("backbone.") == pretrained],
            "peak": recipe.learning_rate * (recipe.backbone_share if pretrained else 1),
        }
        for pretrained in (True, False)
    ]
    return torch.optim.AdamW(groups, weight_decay=1e-2, fused=True)


def _set_learning_rate(optimiser: torch.optim.Optimizer, done: float) -> None:
    warm_up = min(1.0, 0.05 + done / 0.03)
    for group in optimiser.param_groups:
        group["lr"] = group["peak"] * warm_up * (1 + math.cos(math.pi * done)) / 2


def _set_mode(network: Siamese, done: float) -> None:
    """Small batches normalise away some of each image's look, so end as the network will be run."""
    network.train(done < 0.8)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 0.02


def _confusion(logits: Tensor, labels: Tensor) -> Confusion:
    known = ~labels.isnan()
    return Confusion.of((logits[known] > 0).numpy(), (labels[known] > 0.5).numpy())


def _mean(scores: Scores) -> float:
    return sum(scores.values()) / len(scores)
