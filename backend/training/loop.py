"""The one training loop: AdamW on a cosine schedule, with validation and checkpoints."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

Scores = dict[str, float]
# Takes the share done, the loss, and the scores where they were measured. False stops the run.
OnStep = Callable[[float, float, Scores | None], bool]

_LEAST_LEARNING_RATE = 1e-6
_SLACK = 0.15  # how far the steps may lag behind the clock, at first, before the clock takes over


@dataclass(frozen=True)
class Recipe:
    loss: Callable[[np.random.Generator], Tensor]  # on a batch that it draws
    validate: Callable[[], Scores]  # higher is better; with no scores, the last step is the best
    steps: int
    learning_rate: float
    backbone_share: float  # of the learning rate, for pretrained layers
    weight_decay: float
    validations: int
    seconds: float = math.inf
    seed: int = 0


@dataclass
class TrainingState:
    step: int = 0
    seconds: float = 0
    validations: int = 0
    hurried: bool = False  # the clock set the pace, so the seed won't repeat this run
    scores: Scores = field(default_factory=dict)  # the best so far
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights that gave them


def train(network: nn.Module, recipe: Recipe, checkpoint: Path, on_step: OnStep) -> TrainingState:
    """Leave `network` at its best validation. Resumes from `checkpoint` where it exists."""
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = _optimiser(network, recipe)
    state = _restore(checkpoint, network, optimiser) if checkpoint.exists() else TrainingState()
    started = time.monotonic() - state.seconds

    going_on = True
    while going_on and state.validations < recipe.validations:
        _apply_schedule(network, optimiser, _share_done(state, recipe))
        loss = _take_step(network, optimiser, recipe, state.step)
        state.step += 1
        state.seconds = time.monotonic() - started

        done = _share_done(state, recipe)
        going_on = on_step(done, loss, None)
        validations_due = int(done * recipe.validations + 1e-9)
        if going_on and validations_due <= state.validations:
            continue
        network.eval()
        scores = recipe.validate()
        state.validations = validations_due
        if sum(scores.values()) >= sum(state.scores.values()):
            state.scores = scores
            state.best = copy.deepcopy(network.state_dict())
        going_on = on_step(done, loss, scores) and going_on
        _save(checkpoint, network, optimiser, state)

    network.load_state_dict(state.best)
    network.eval()
    return state


def no_validation() -> Scores:
    """For a recipe that keeps its last step."""
    return {}


def _take_step(
    network: nn.Module, optimiser: torch.optim.Optimizer, recipe: Recipe, step: int
) -> float:
    # Seeded by step, so that a resumed run draws what an unbroken one would.
    rng = np.random.default_rng([recipe.seed, step])
    torch.manual_seed(recipe.seed * 1_000_003 + step)
    loss = recipe.loss(rng)
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    nn.utils.clip_grad_norm_(network.parameters(), 2.0, error_if_nonfinite=True)
    optimiser.step()
    return loss.item()


def _share_done(state: TrainingState, recipe: Recipe) -> float:
    """By steps, or by the clock where that is ahead, which marks the run as hurried."""
    by_steps = state.step / recipe.steps
    by_clock = (state.seconds / recipe.seconds - _SLACK) / (1 - _SLACK)
    state.hurried |= by_clock > by_steps
    return min(max(by_steps, by_clock), 1)


def _optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    named = list(network.named_parameters())
    pretrained = [parameter for name, parameter in named if "backbone." in name]
    new = [parameter for name, parameter in named if "backbone." not in name]
    groups = [
        {"params": pretrained, "peak": recipe.learning_rate * recipe.backbone_share},
        {"params": new, "peak": recipe.learning_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def _apply_schedule(network: nn.Module, optimiser: torch.optim.Optimizer, done: float) -> None:
    warm_up = min(1.0, 0.05 + done / 0.03)
    cosine = (1 + math.cos(math.pi * done)) / 2
    for group in optimiser.param_groups:
        group["lr"] = max(group["peak"] * warm_up * cosine, _LEAST_LEARNING_RATE)
    # The statistics of a small batch differ from those that mapping uses. So batch normalisation
    # is slowed down, and then frozen for the last fifth.
    network.train(done < 0.8)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 0.1 if done < 0.6 else 0.02


def _restore(
    checkpoint: Path, network: nn.Module, optimiser: torch.optim.Optimizer
) -> TrainingState:
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    network.load_state_dict(saved["latest"])
    optimiser.load_state_dict(saved["optimiser"])
    return TrainingState(**saved["state"])


def _save(
    checkpoint: Path, network: nn.Module, optimiser: torch.optim.Optimizer, state: TrainingState
) -> None:
    saved = {"latest": network.state_dict(), "optimiser": optimiser.state_dict()}
    draft = checkpoint.with_suffix(".part")
    torch.save({**saved, "state": vars(state)}, draft)
    draft.replace(checkpoint)
