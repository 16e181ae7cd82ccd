"""A frozen foundation model with a linear probe, which labels pictures for a small network."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from ..arrays import Array

_MODEL = "facebook/dinov2-small"
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_BLOCKS = (6, 12)
_WINDOW, _ENLARGED, _CELLS = 128, 224, 16


class Teacher:
    def __init__(self) -> None:
        self._network = AutoModel.from_pretrained(_MODEL, revision=_REVISION).eval()
        self._probe = torch.nn.Linear(len(_BLOCKS) * self._network.config.hidden_size, 1)

    @torch.no_grad()
    def features(self, picture: Array) -> Tensor:
        """[cells, cells, channels] for a square picture, with cells about 8 pixels wide."""
        count = max(round(len(picture) / _WINDOW), 1)
        enlarged = cv2.resize(picture, (count * _ENLARGED,) * 2, interpolation=cv2.INTER_CUBIC)
        windows = torch.from_numpy((enlarged - 0.45) / 0.225).float()
        windows = windows.view(count, _ENLARGED, count, _ENLARGED, 3).permute(0, 2, 4, 1, 3)
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            states = self._network(windows.flatten(0, 1), output_hidden_states=True).hidden_states
        tokens = [states[block][:, 1:].float() for block in _BLOCKS]
        cells = torch.cat([functional.layer_norm(t, t.shape[-1:]) for t in tokens], -1)
        cells = cells.view(count, count, _CELLS, _CELLS, -1).transpose(1, 2)
        return cells.reshape(count * _CELLS, count * _CELLS, -1).half()

    def fit(self, examples: Iterable[tuple[Tensor, Array]]) -> None:
        """Balanced, regularised logistic regression on the cells that hold one class."""
        rows, classes = [], []
        for features, label in examples:
            for value in (0.0, 1.0):
                share = cv2.resize(
                    (label == value).astype(np.float32),
                    features.shape[:2],
                    interpolation=cv2.INTER_AREA,
                )
                pure = features[torch.from_numpy(share > 0.7)]
                rows.append(pure[torch.randperm(len(pure))[:96]])
                classes.append(torch.full((len(rows[-1]), 1), value))
        inputs, targets = torch.cat(rows).float(), torch.cat(classes)
        balance = (1 - targets).sum() / targets.sum()
        optimiser = torch.optim.LBFGS(
            self._probe.parameters(), max_iter=80, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            optimiser.zero_grad()
            value = functional.binary_cross_entropy_with_logits(
                self._probe(inputs), targets, pos_weight=balance
            )
            value = value + 2e-3 * self._probe.weight.square().sum()
            torch.autograd.backward(value)
            return value

        optimiser.step(loss)  # type: ignore[no-untyped-call]

    @torch.no_grad()
    def probability(self, features: Tensor, size: int) -> Array:
        logits = self._probe(features.float())[..., 0].numpy()
        return np.asarray(1 / (1 + np.exp(-cv2.resize(logits, (size, size)))))
