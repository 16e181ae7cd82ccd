"""The one training loop."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

Scores = dict[str, float]
# Told the share done, the loss, and the scores where they were measured. False stops the run.
Report = Callable[[float, float, Scores | None], bool]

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
class State:
    step: int = 0
    seconds: float = 0
    validations: int = 0
    hurried: bool = False  # the clock set the pace, so the seed won't repeat this run
    scores: Scores = field(default_factory=dict)  # the best so far, and its weights
    best: dict[str, Any] = field(default_factory=dict)


def train(network: nn.Module, recipe: Recipe, checkpoint: Path, report: Report) -> State:
    """Leave `network` at its best validation. Resumes from `checkpoint` where it exists."""
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser, state = _optimiser(network, recipe), State()
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        network.load_state_dict(saved["latest"])
        optimiser.load_state_dict(saved["optimiser"])
        state = State(**saved["state"])
    started, going = time.monotonic() - state.seconds, True

    while going and state.validations < recipe.validations:
        done = _done(state, recipe)
        _set_pace(network, optimiser, done)
        # Seeded by step, so that a resumed run draws what an unbroken one would.
        rng = np.random.default_rng([recipe.seed, state.step])
        torch.manual_seed(recipe.seed * 1_000_003 + state.step)
        loss = recipe.loss(rng)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, error_if_nonfinite=True)
        optimiser.step()
        state.step, state.seconds = state.step + 1, time.monotonic() - started

        done = _done(state, recipe)
        going = report(done, loss.item(), None)
        if going and int(done * recipe.validations + 1e-9) <= state.validations:
            continue
        network.eval()
        scores = recipe.validate()
        state.validations = int(done * recipe.validations + 1e-9)
        if sum(scores.values()) >= sum(state.scores.values()):
            state.scores, state.best = scores, copy.deepcopy(network.state_dict())
        going = report(done, loss.item(), scores) and going
        saved = {"latest": network.state_dict(), "optimiser": optimiser.state_dict()}
        torch.save({**saved, "state": vars(state)}, checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
    network.load_state_dict(state.best)
    network.eval()
    return state


def _done(state: State, recipe: Recipe) -> float:
    by_steps = state.step / recipe.steps
    by_clock = (state.seconds / recipe.seconds - _SLACK) / (1 - _SLACK)
    state.hurried |= by_clock > by_steps
    return min(max(by_steps, by_clock), 1)


def _optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    named = list(network.named_parameters())
    groups = [
        {
            "params": [p for name, p in named if ("backbone." in name) == pretrained],
            "peak": recipe.learning_rate * (recipe.backbone_share if pretrained else 1),
        }
        for pretrained in (True, False)
    ]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def _set_pace(network: nn.Module, optimiser: torch.optim.Optimizer, done: float) -> None:
    warm_up, cosine = min(1.0, 0.05 + done / 0.03), (1 + math.cos(math.pi * done)) / 2
    for group in optimiser.param_groups:
        group["lr"] = max(group["peak"] * warm_up * cosine, _LEAST_LEARNING_RATE)
    # Small batches normalise away some of each image's look, so end as the network will be run.
    network.train(done < 0.8)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 0.1 if done < 0.6 else 0.02
