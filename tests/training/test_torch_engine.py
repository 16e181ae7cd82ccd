"""The engine for CUDA, run on the CPU."""

import numpy as np
import pytest

from coppice.backend.inference.engines import COMPARE, ENCODE
from coppice.backend.inference.engines.onnxruntime import OnnxRuntime
from coppice.backend.models.catalogue import named
from coppice.backend.training.torch_runtime import Torch


@pytest.mark.parametrize("name", ["aerial", "satellite"])
def test_it_rebuilds_a_model_from_its_file(name):
    model = named(name)
    old, new = np.random.default_rng(0).random((2, 1, len(model.card.bands), 64, 96), "float32") / 3
    wanted = {value.name for value in model.graph.graph.input}
    results = []
    for runtime in (Torch(model, "fp32", "cpu"), OnnxRuntime(model.stages())):
        (cover, before), (_, after) = (
            runtime.run(ENCODE, {"image": image}, ["vegetation", "features"])
            for image in (old, new)
        )
        given = {"before": before, "after": after, "alpha": np.ones(1, "float32")}
        given |= {"before_forest": old.mean((2, 3)), "after_forest": new.mean((2, 3))}
        inputs = {key: value for key, value in given.items() if key in wanted}
        results.append([cover, *runtime.run(COMPARE, inputs, ["change"])])
    np.testing.assert_allclose(*results, atol=5e-3)
