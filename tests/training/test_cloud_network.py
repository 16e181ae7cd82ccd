from functools import partial
from pathlib import Path

import omnicloudmask
import rasterio
import torch

from coppice.backend.contract.jobs import Image, MapJob
from coppice.backend.runner import run

SCENE = Path(__file__).resolve().parents[2] / "resources/sample/2019-07-01.tif"


def test_omnicloudmask_adds_to_what_is_hidden(tmp_path, monkeypatch):
    """The real library, with a stand-in for its weights that calls the reddest pixels cloud."""
    network = torch.nn.Conv2d(3, 4, 1).requires_grad_(False)
    network.weight.zero_()[1, 0] = 1
    network.bias.copy_(torch.tensor([4, 0, 0, 0]))
    with_weights = partial(omnicloudmask.predict_from_array, custom_models=network)
    monkeypatch.setattr(omnicloudmask, "predict_from_array", with_weights)

    job = MapJob((Image(str(SCENE)),), str(tmp_path), clouds="omnicloudmask")
    (layer,) = run(job, lambda event: None).result["layers"]
    with rasterio.open(SCENE) as scene, rasterio.open(tmp_path / layer["path"]) as result:
        assert result.read(1).flat[scene.read(3).argmax()] == 255
    assert 0 < layer["obscured_hectares"] < 50
